site_name: Muster
site_dir: build/site
use_directory_urls: false
theme:
  name: material
  font: false  # the site then loads nothing from other hosts
  features: [navigation.sections, navigation.footer, content.code.copy]
hooks: [scripts/site_hooks.py]
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - ideas.md
  - Tutorials: [tutorials/crews.md, tutorials/robots.md, tutorials/policy.md, tutorials/algorithm.md]
  - Describing the work: [guides/working-day.md, guides/fleet.md, guides/spreadsheets.md, guides/lanes.md, guides/roads.md]
  - Planning and running a day:
      - guides/planning.md
      - guides/replanning.md
      - guides/dispatcher.md
      - guides/service.md
      - guides/robots.md
      - guides/deliveries.md
  - Learning: [guides/training.md, guides/learning-days.md, guides/radio.md, guides/extending.md, guides/other-tools.md]
  - Reference:
      - reference/commands.md
      - reference/scenarios.md
      - reference/plans.md
      - reference/events.md
      - reference/settings.md
      - reference/python.md
      - reference/worlds.md
      - reference/methods.md
      - reference/columns.md
      - reference/files.md
  - About: [results.md, architecture.md, changelog.md]
