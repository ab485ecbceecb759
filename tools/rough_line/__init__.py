"""A simulated plant that knows where every hole and coil boundary is, and that misbehaves.

It drives the real engine and the real store on an injected clock. One seed gives one shift.

| module | job |
|---|---|
| `scenario` | Chooses a shift: its line, cameras, feed, coils, holes and disturbances |
| `strip` | The true strip and its motion |
| `cameras`, `feed` | What the devices send, when they work and when they do not |
| `station` | The engine, which can be stalled, killed and restarted |
| `shift` | Runs these together |
| `limits`, `weld_limits` | What no station could know |
| `checks` | Compares what the station said and did with the truth |
"""
