<script lang="ts">
  /** Each row is its keys, and then what they do. */
  const GROUPS: Record<string, [string[], string][]> = {
    Anywhere: [
      [["F1"], "Open or close this help"],
      [["Ctrl +", "Ctrl −", "Ctrl 0"], "Larger, smaller or normal text"],
      [["Ctrl PgUp", "Ctrl PgDn"], "Move through what is open"],
      [["Esc"], "Close a menu, details or an enlarged pane"],
    ],
    Running: [
      [["Ctrl V"], "Paste a snippet on the first screen"],
      [["Ctrl Enter"], "Run, or run again after an edit or a run"],
      [["Ctrl S"], "Save the profile that you are editing"],
    ],
    "In the editor": [
      [["Tab", "Shift Tab"], "Indent more or less"],
      [["F6"], "Leave it, as Esc and then Tab does"],
      [["Ctrl S"], "Save the script as a file"],
    ],
    "In the terminal": [
      [["F6"], "Leave it. Tab, Esc and Ctrl C go to the program"],
      [["Ctrl Shift C", "Ctrl Shift V"], "Copy and paste"],
    ],
    "Reading the source": [
      [["Ctrl F", "Ctrl Shift F"], "Find in this file, or search all files"],
      [["F8", "Shift F8"], "Go to the next or previous marked line"],
      [["Enter"], "Show what is known of the caret's line"],
      [["Esc"], "Go back to the link that you followed"],
    ],
    "Reading a run": [
      [["Ctrl F"], "Search"],
      [["↑", "↓", "Home", "End"], "Move in a list"],
      [["Enter", "Space"], "Unfold or fold a row"],
      [["Ctrl C"], "Copy a row"],
      [["Shift F10", "Menu"], "Open a row's menu"],
      [["←", "→", "↑", "↓"], "Move a divider that has the focus"],
    ],
  };
</script>

{#each Object.entries(GROUPS) as [title, rows] (title)}
  <h3>{title}</h3>
  <dl class="small">
    {#each rows as [keys, action] (action)}
      <dt>
        {#each keys as key (key)}<kbd>{key}</kbd>{/each}
      </dt>
      <dd>{action}</dd>
    {/each}
  </dl>
{/each}

<style>
  dl {
    display: grid;
    grid-template-columns: 164px minmax(0, 1fr);
    align-items: baseline;
    gap: 4px 10px;
  }
  dt {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }
  kbd {
    padding: 0 5px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-mark);
    background: var(--sunken);
    font: inherit;
    font-weight: var(--medium);
  }
</style>
