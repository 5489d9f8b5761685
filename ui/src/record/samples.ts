import type { Sample } from "../model";

export type Point = Sample & { time_ms: number };

/** Resource use over time. A long run's older points are merged in pairs, keeping the peaks. */
export class Samples {
  points: Point[] = [];

  constructor(private cap = 2400) {}

  add(point: Point) {
    if (this.points.length >= this.cap) {
      this.points = this.points.flatMap((a, i, all) => (i % 2 ? [] : peak(a, all[i + 1] ?? a)));
    }
    this.points.push(point);
  }
}

const peak = (a: Point, b: Point): Point => ({
  time_ms: b.time_ms,
  cpu_ms: b.cpu_ms,
  cpu_percent: Math.max(a.cpu_percent, b.cpu_percent),
  memory_bytes: Math.max(a.memory_bytes, b.memory_bytes),
  processes: Math.max(a.processes, b.processes),
  disk_bytes: Math.max(a.disk_bytes, b.disk_bytes),
});
