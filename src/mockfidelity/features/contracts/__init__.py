"""Run one test on a fake and on its real, and compare how it ends."""
