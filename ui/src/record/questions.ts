import type { Answer, Question } from "../model";

/** `deadline` is on the clock of `performance.now()`. */
export type OpenQuestion = Question & { deadline: number };

/** The questions that wait for the user, and how the others were settled. */
export class Questions {
  open: OpenQuestion[] = [];
  readonly settled: (Question & Answer)[] = [];

  ask(question: Question) {
    this.open = [...this.open, { ...question, deadline: performance.now() + question.timeout_ms }];
  }

  isAbout(host: string): boolean {
    return this.open.some((question) => question.host === host);
  }

  settle(answer: Answer) {
    const question = this.open.find(({ question }) => question === answer.question);
    if (!question) return;
    this.open = this.open.filter((other) => other !== question);
    this.settled.push({ ...question, ...answer });
  }
}
