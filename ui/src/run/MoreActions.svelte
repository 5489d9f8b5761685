<!-- The menu of what else can be done with a finished run. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import MenuButton from "../components/MenuButton.svelte";
  import { followUps } from "../history/follow-ups";
  import type { ExportFormat, Problem, Report } from "../model";
  import { exportRun } from "../shell";
  import type { AppState } from "../state/app.svelte";
  import type { Run } from "../state/run.svelte";

  let { app, run, report }: { app: AppState; run: Run; report: Report } = $props();
  const FORMATS: [ExportFormat, string, string][] = [
    ["html", "HTML", "One page to send to a colleague"],
    ["markdown", "Markdown", "For an issue or a review"],
    ["sarif", "SARIF", "The findings, for code scanning tools"],
    ["jsonl", "JSON Lines", "Every event, one a line"],
  ];

  async function save(format: ExportFormat) {
    const shown = run;
    shown.exportedTo = shown.controlError = null;
    try {
      shown.exportedTo = await exportRun(report.id, format);
    } catch (problem) {
      shown.controlError = problem as Problem;
    }
  }

  const items = () => [
    ...followUps(app, report.id, report.outcome),
    ...FORMATS.map(([format, name, hint]) => ({
      label: `Export as ${name}…`,
      hint,
      run: () => save(format),
    })),
  ];
</script>

<MenuButton label="More" class="button quiet" {items}>More<ChevronDown size={16} /></MenuButton>
