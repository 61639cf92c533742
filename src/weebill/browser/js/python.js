// Starts Pyodide with the site's archive. It runs in the worker, and under Node during a build.

const HOME = "/weebill";

/**
 * @param {string} address Where `vendor/pyodide/` is, as a URL.
 * @param {Promise<ArrayBuffer | Uint8Array>} archive
 * @param {object} [options] For `loadPyodide`.
 * @returns {Promise<any>} Pyodide, with weebill and the app on its path.
 */
export async function startPython(address, archive, options = {}) {
  const loading = import(/* @vite-ignore */ `${address}pyodide.mjs`).then(({ loadPyodide }) =>
    loadPyodide(options),
  );
  const [python, bytes] = await Promise.all([loading, archive]);
  python.registerJsModule("weebill_timer", timer(python));
  python.unpackArchive(new Uint8Array(bytes), "zip", { extractDir: HOME });
  python.runPython(`
import os, signal, sys, time
sys.path[:0] = ["${HOME}/lib", "${HOME}/app"]
os.chdir("${HOME}/app")

def sleep(seconds, whole=time.sleep):
    """In short naps, since no signal ends one here."""
    due = time.monotonic() + seconds
    whole(min(seconds, 0.01))
    while (left := due - time.monotonic()) > 0:
        # The timer's signals may all arrive during the naps, while other code has the thread.
        if callable(check := signal.getsignal(signal.SIGVTALRM)):
            check(signal.SIGVTALRM, sys._getframe())
        whole(min(left, 0.01))

time.sleep = sleep
`);
  return python;
}

/**
 * Sends Python a signal at intervals, so that a time limit can end code that never awaits.
 * A running Python polls its interrupt buffer, so one that reads the clock needs no other thread.
 * @param {any} python
 */
function timer(python) {
  /**
   * @param {number} seconds 0 stops it.
   * @param {number} signal
   */
  const every = (seconds, signal) => {
    let last = performance.now();
    const buffer = {
      get 0() {
        if (performance.now() - last < seconds * 1000) return 0;
        last = performance.now();
        return signal;
      },
      set 0(_) {},
    };
    python.setInterruptBuffer(seconds ? buffer : undefined);
  };
  return { every };
}
