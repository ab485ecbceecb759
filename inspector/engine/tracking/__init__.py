"""Finds where on the strip each frame lies, and which coil that strip belongs to.

All places are on one axis, `run_m`, which is fixed to the steel and rises towards the tail.

                                 the strip moves this way -->
                     first camera        another camera             marker
                          |                    |                       |
    ======================v====================v=======================v======
    run_m:              head_m       head_m - downstream_m    head_m - distance_m

- `head_m` is the run under the first camera. It falls while the line reverses.
- A camera's `end_m` is how far its strip has been covered, with frames or with gaps. It never
  falls. Its `ahead_m` is how far beyond that its latest frame ends.
- A coil starts at its `start_run_m`. A defect's `position_m` counts from there.
- `error_m` grows whenever travel has to be guessed. The distance between two places is known if
  both were found with the same `error_m`.

`motion` gives `head_m`, `positioning` gives each frame's `run_m`, and `coils` gives the coil.
Nothing here is thread-safe. The caller must hold the pipeline's lock.
"""
