load_from:
  - python_module:
      module_name: rki_assets.served
      location_name: rki
