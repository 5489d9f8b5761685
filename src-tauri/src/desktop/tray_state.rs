//! The state that the tray and the notifications show. All its text is ready to show.

use std::collections::BTreeSet;

use belljar_model::{Detail, Frontend, Outcome, Severity, Update, Verdict};

use super::plain_text::plain;

#[derive(Clone, Default)]
pub struct TrayState {
    /// The live runs, and those that have ended since the window was last in front.
    pub runs: Vec<TrayRun>,
    /// Counts the runs that have ended, so that the tray knows when to read the history again.
    pub ended_count: u64,
    /// While the window has the focus, its sidebar shows all this, so nothing is notified.
    is_focused: bool,
}

#[derive(Clone)]
pub struct TrayRun {
    pub id: String,
    pub name: String,
    pub notification: Option<RunNotification>,
    frontend: Frontend,
    worst: Option<Severity>,
    questions: BTreeSet<u64>,
    /// Something alarming has happened that the user has not come to see.
    unseen: bool,
    ended: bool,
}

/// A notification's text. The title is in Belljar's own words only.
#[derive(Debug, Clone, PartialEq)]
pub struct RunNotification {
    pub title: String,
    pub body: String,
    question: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TrayStatus {
    Idle,
    Running,
    Attention,
}

pub fn display_name(path: &str) -> String {
    plain(path.rsplit('/').next().unwrap_or(path), 40)
}

pub fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Dangerous => "dangerous",
        Verdict::Suspicious => "suspicious",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Quiet => "quiet",
    }
}

impl TrayState {
    pub fn begin(&mut self, id: &str, path: &str, frontend: Frontend) {
        let name = match frontend {
            Frontend::Window => display_name(path),
            Frontend::Agent => format!("{} (agent)", display_name(path)),
            Frontend::CommandLine => format!("{} (command line)", display_name(path)),
        };
        self.runs.push(TrayRun {
            id: id.to_owned(),
            name,
            notification: None,
            frontend,
            worst: None,
            questions: BTreeSet::new(),
            unseen: false,
            ended: false,
        });
    }

    /// Returns whether anything changed.
    pub fn apply(&mut self, id: &str, update: &Update) -> bool {
        self.change(id, |run| match update {
            Update::Events(events) => events.iter().filter(|event| run.observe(&event.detail)).count() > 0,
            Update::Finished(report) => {
                let alarming = report.verdict <= Verdict::Suspicious;
                run.end(alarming);
                // Whoever stopped it knows that it has ended.
                if alarming || report.outcome != Outcome::Stopped {
                    let ending = if report.leads_with_summary { report.summary.as_str() } else { "" };
                    run.notify(
                        &format!("A run has ended: {}", verdict_word(report.verdict)),
                        format!("{ending} {}", report.headline).trim_start(),
                        None,
                    );
                }
                true
            }
        })
    }

    /// The run's updates have ended. Without a report among them, that is alarming.
    pub fn mark_lost(&mut self, id: &str) -> bool {
        self.change(id, |run| {
            let is_cut_off = !run.ended;
            if is_cut_off {
                run.end(true);
                run.notify("A run was cut off", "It ended without a report.", None);
            }
            is_cut_off
        })
    }

    pub fn set_focused(&mut self, is_focused: bool) {
        self.is_focused = is_focused;
        self.clear_if_focused();
    }

    pub fn live(&self) -> impl Iterator<Item = &TrayRun> {
        self.runs.iter().filter(|run| !run.ended)
    }

    pub fn status(&self) -> TrayStatus {
        if self.runs.iter().any(|run| run.unseen || !run.questions.is_empty()) {
            TrayStatus::Attention
        } else if self.live().next().is_some() {
            TrayStatus::Running
        } else {
            TrayStatus::Idle
        }
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut TrayRun) -> bool) -> bool {
        let Some(run) = self.runs.iter_mut().find(|run| run.id == id) else { return false };
        let changed = change(run);
        self.ended_count += u64::from(changed && run.ended);
        // Other processes' runs come by the hundred. Only an agent's latest alarming one stays to alert the user.
        if changed && run.ended && run.frontend != Frontend::Window {
            let stays = run.unseen && run.frontend == Frontend::Agent;
            self.runs.retain(|other| {
                if other.id == id {
                    stays
                } else {
                    !(stays && other.ended && other.frontend != Frontend::Window)
                }
            });
        }
        self.clear_if_focused();
        changed
    }

    /// Clears what the user can see in the window.
    fn clear_if_focused(&mut self) {
        if self.is_focused {
            self.runs.retain(|run| !run.ended);
            self.runs.iter_mut().for_each(|run| (run.notification, run.unseen) = (None, false));
        }
    }
}

impl TrayRun {
    pub fn status_text(&self) -> &'static str {
        match self.worst {
            _ if !self.questions.is_empty() => "waits for your answer",
            Some(Severity::Dangerous) => "running, with a dangerous finding",
            Some(_) => "running, with a suspicious finding",
            None => "running",
        }
    }

    /// Returns whether anything changed. Only a finding that is worse than all before it is notified, so a program can't flood the desktop.
    fn observe(&mut self, detail: &Detail) -> bool {
        match detail {
            Detail::Finding(finding) if finding.severity < self.worst.unwrap_or(Severity::Note) => {
                (self.worst, self.unseen) = (Some(finding.severity), true);
                let is_dangerous = finding.severity == Severity::Dangerous;
                let title = if is_dangerous { "A dangerous finding" } else { "A suspicious finding" };
                self.notify(title, &finding.summary, None);
            }
            Detail::Question(question) => {
                if self.notification.as_ref().is_none_or(|notification| notification.question.is_none()) {
                    self.notify("A run waits for your answer", &question.text, Some(question.question));
                }
                self.questions.insert(question.question);
            }
            Detail::Answer(answer) => {
                self.questions.remove(&answer.question);
                self.notification
                    .take_if(|notification| notification.question.is_some() && self.questions.is_empty());
            }
            _ => return false,
        }
        true
    }

    fn end(&mut self, alarming: bool) {
        (self.ended, self.unseen, self.notification) = (true, alarming, None);
        self.questions.clear();
    }

    fn notify(&mut self, title: &str, untrusted: &str, question: Option<u64>) {
        // The user sees such a run in its own terminal.
        if self.frontend == Frontend::CommandLine {
            return;
        }
        let body = format!("{}: {}", self.name, plain(untrusted, 240));
        self.notification = Some(RunNotification { title: title.to_owned(), body, question });
    }
}

#[cfg(test)]
mod tests {
    use belljar_model::{Event, Finding, HostAnswer, HostChoice, HostQuestion};

    use super::*;

    fn tray_state(is_focused: bool) -> TrayState {
        let mut state = TrayState::default();
        state.set_focused(is_focused);
        state.begin("a", "/some/project", Frontend::Window);
        state
    }

    fn send_event(state: &mut TrayState, detail: Detail) -> bool {
        state.apply(
            "a",
            &Update::Events(vec![Event { seq: 1, time_ms: 0, pid: 0, detail, routine: None, source: None }]),
        )
    }

    fn send_finding(state: &mut TrayState, severity: Severity) -> bool {
        send_event(state, Detail::Finding(Box::new(Finding::new("rule", severity, "It did".into(), ""))))
    }

    #[test]
    fn only_a_worse_finding_is_notified() {
        use Severity::*;
        let mut state = tray_state(false);
        let changed =
            [Note, Suspicious, Suspicious, Dangerous, Suspicious].map(|it| send_finding(&mut state, it));
        assert_eq!(changed, [false, true, false, true, false]);
        assert_eq!(state.runs[0].notification.as_ref().unwrap().body, "project: It did");
        assert_eq!(state.status(), TrayStatus::Attention);
        state.set_focused(true);
        assert_eq!((state.status(), &state.runs[0].notification), (TrayStatus::Running, &None));
    }

    #[test]
    fn a_question_alerts_until_it_is_settled_even_in_front_of_the_user() {
        let mut state = tray_state(true);
        let (host, text) = (String::new(), String::new());
        let question =
            HostQuestion { question: 7, host, port: 1, text, downloads_only: false, timeout_ms: 1 };
        send_event(&mut state, Detail::Question(question));
        assert_eq!((state.status(), &state.runs[0].notification), (TrayStatus::Attention, &None));
        send_event(
            &mut state,
            Detail::Answer(HostAnswer { question: 7, choice: HostChoice::Deny, by_user: false }),
        );
        assert_eq!(state.status(), TrayStatus::Running);
    }

    #[test]
    fn of_runs_from_outside_only_an_agents_latest_alarming_one_stays() {
        let mut state = TrayState::default();
        for (id, frontend) in [("a", Frontend::Agent), ("b", Frontend::Agent), ("c", Frontend::CommandLine)] {
            state.begin(id, "/project", frontend);
            state.mark_lost(id);
        }
        assert_eq!(state.runs.iter().map(|run| run.id.as_str()).collect::<Vec<_>>(), ["b"]);
    }

    #[test]
    fn a_run_that_ends_without_a_report_alerts_until_the_user_comes() {
        let mut state = tray_state(false);
        assert!(state.mark_lost("a"));
        assert_eq!((state.status(), state.live().count()), (TrayStatus::Attention, 0));
        state.set_focused(true);
        assert_eq!(state.status(), TrayStatus::Idle);
    }
}
