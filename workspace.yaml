load_from:
  - python_module:
      module_name: rki_assets.definitions
      location_name: rki
  - python_module:
      module_name: rki_assets.recipes.definitions
      location_name: recipes
