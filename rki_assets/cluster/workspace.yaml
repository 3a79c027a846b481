load_from:
  - python_module:
      module_name: rki_assets.cluster.definitions
      location_name: rki
