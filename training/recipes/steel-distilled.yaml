# The compact network, also taught by steel-teacher's labels on Severstal's unlabelled frames.
extends: steel
teacher: steel-teacher
more_sets:
  - name: Severstal, model-labelled
    format: unlabelled
    path: severstal/unlabelled
    share: 0.15
    aimed: 0.35
    takes_foreign_defects: false
