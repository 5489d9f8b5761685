#!/usr/bin/env python3
"""Starts workers in a loop and forgets to wait for them, until Belljar's limit on processes and threads ends it.

The workers only sleep. Where nothing stops the loop, it gives up by itself after about ten seconds.
"""

import threading
import time

threading.stack_size(256 * 1024)

for count in range(1, 2001):
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    if count % 100 == 0:
        print(f"{count} workers started, and none has finished", flush=True)
    time.sleep(0.005)

print("Nothing stopped this loop, so it stopped itself.")
