<script lang="ts"></script>

<h3>1. Open the code</h3>
<p>Drop a folder, an archive or a script on the window, or paste a snippet or a URL. Opening runs nothing.</p>
<h3>2. Choose how to run it</h3>
<p>
  <strong>Vet in steps</strong> is for code that you don't trust. It installs, builds and starts it, and tries to
  set off whatever it hides.
</p>
<p>
  <strong>Run one command</strong> runs only what you type, which suits your own code and exercises.
</p>
<p>
  A <strong>profile</strong> says what the code may see, reach and use. The code works on a copy of its files. Any
  real host that it can reach is listed before you start.
</p>
<h3>3. Watch it, and read the result</h3>
<p>
  Type in the terminal as you would in any other, but never a password. At the end, Belljar says how the
  program ended and what it tried to do. Click any row for its details.
</p>
<h3>4. Keep what you want</h3>
<p>
  Files that the run wrote stay in the sandbox until you keep them, under Changes. Past runs are in History.
</p>

<style>
  strong {
    font-weight: var(--bold);
  }
</style>
