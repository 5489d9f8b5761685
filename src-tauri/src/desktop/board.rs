//! What the tray and notifications have to tell. All its text is ready to show.

use std::collections::BTreeSet;

use belljar_engine::Starter;
use belljar_model::{Detail, Outcome, Severity, Update, Verdict};

use super::plain::plain;

#[derive(Clone, Default)]
pub struct Board {
    /// The live runs, and those that have ended since the window was last in front.
    pub runs: Vec<Entry>,
    /// Grows whenever a run ends, and so joins the stored ones.
    pub endings: u64,
    /// While the window has the focus, its sidebar does the telling.
    watched: bool,
}

#[derive(Clone, Default)]
pub struct Entry {
    pub id: String,
    pub name: String,
    pub news: Option<News>,
    /// None for a run of the window's own.
    pub starter: Option<Starter>,
    worst: Option<Severity>,
    questions: BTreeSet<u64>,
    /// Something alarming has happened that the user has not come to see.
    unseen: bool,
    ended: bool,
}

/// The title is in Belljar's own words only.
#[derive(Debug, Clone, PartialEq)]
pub struct News {
    pub title: String,
    pub body: String,
    question: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mood {
    Idle,
    Running,
    Attention,
}

pub fn name_of(path: &str) -> String {
    plain(path.rsplit('/').next().unwrap_or(path), 40)
}

pub fn word_for(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Dangerous => "dangerous",
        Verdict::Suspicious => "suspicious",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Quiet => "quiet",
    }
}

impl Board {
    pub fn begin(&mut self, id: &str, path: &str, starter: Option<Starter>) {
        let name = match starter {
            None => name_of(path),
            Some(Starter::Agent) => format!("{} (agent)", name_of(path)),
            Some(Starter::CommandLine) => format!("{} (command line)", name_of(path)),
        };
        self.runs.push(Entry { id: id.to_owned(), name, starter, ..Entry::default() });
    }

    /// Returns whether anything changed.
    pub fn note(&mut self, id: &str, update: &Update) -> bool {
        self.change(id, |run| match update {
            Update::Events(events) => events.iter().filter(|event| run.see(&event.detail)).count() > 0,
            Update::Finished(report) => {
                let alarming = report.verdict <= Verdict::Suspicious;
                run.end(alarming);
                // Whoever stopped it knows that it has ended.
                if alarming || report.outcome != Outcome::Stopped {
                    run.tell(
                        &format!("A run has ended: {}", word_for(report.verdict)),
                        &report.headline,
                        None,
                    );
                }
                true
            }
        })
    }

    /// No more will be heard of it.
    pub fn lose(&mut self, id: &str) -> bool {
        self.change(id, |run| {
            let is_cut_off = !run.ended;
            if is_cut_off {
                run.end(true);
                run.tell("A run was cut off", "It ended without a report.", None);
            }
            is_cut_off
        })
    }

    pub fn set_watched(&mut self, watched: bool) {
        self.watched = watched;
        self.settle();
    }

    pub fn live(&self) -> impl Iterator<Item = &Entry> {
        self.runs.iter().filter(|run| !run.ended)
    }

    pub fn mood(&self) -> Mood {
        if self.runs.iter().any(|run| run.unseen || !run.questions.is_empty()) {
            Mood::Attention
        } else if self.live().next().is_some() {
            Mood::Running
        } else {
            Mood::Idle
        }
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut Entry) -> bool) -> bool {
        let Some(run) = self.runs.iter_mut().find(|run| run.id == id) else { return false };
        let changed = change(run);
        self.endings += u64::from(changed && run.ended);
        // Runs from outside come by the hundred. Only an agent's latest alarming one stays to call the user.
        if changed && run.ended && run.starter.is_some() {
            let stays = run.unseen && run.starter == Some(Starter::Agent);
            self.runs.retain(|other| {
                if other.id == id { stays } else { !(stays && other.ended && other.starter.is_some()) }
            });
        }
        self.settle();
        changed
    }

    fn settle(&mut self) {
        if self.watched {
            self.runs.retain(|run| !run.ended);
            self.runs.iter_mut().for_each(|run| (run.news, run.unseen) = (None, false));
        }
    }
}

impl Entry {
    pub fn state(&self) -> &'static str {
        match self.worst {
            _ if !self.questions.is_empty() => "waits for your answer",
            Some(Severity::Dangerous) => "running, with a dangerous finding",
            Some(_) => "running, with a suspicious finding",
            None => "running",
        }
    }

    /// Only a finding that is worse than all before it is news, so a program can't flood the desktop.
    fn see(&mut self, detail: &Detail) -> bool {
        match detail {
            Detail::Finding(finding) if finding.severity < self.worst.unwrap_or(Severity::Note) => {
                (self.worst, self.unseen) = (Some(finding.severity), true);
                let is_dangerous = finding.severity == Severity::Dangerous;
                let title = if is_dangerous { "A dangerous finding" } else { "A suspicious finding" };
                self.tell(title, &finding.summary, None);
            }
            Detail::Question(question) => {
                if self.news.as_ref().is_none_or(|news| news.question.is_none()) {
                    self.tell("A run waits for your answer", &question.text, Some(question.question));
                }
                self.questions.insert(question.question);
            }
            Detail::Answer(answer) => {
                self.questions.remove(&answer.question);
                self.news.take_if(|news| news.question.is_some() && self.questions.is_empty());
            }
            _ => return false,
        }
        true
    }

    fn end(&mut self, alarming: bool) {
        (self.ended, self.unseen, self.news) = (true, alarming, None);
        self.questions.clear();
    }

    fn tell(&mut self, title: &str, untrusted: &str, question: Option<u64>) {
        // Its terminal does the telling.
        if self.starter == Some(Starter::CommandLine) {
            return;
        }
        let body = format!("{}: {}", self.name, plain(untrusted, 240));
        self.news = Some(News { title: title.to_owned(), body, question });
    }
}

#[cfg(test)]
mod tests {
    use belljar_model::{Answer, Choice, Event, Finding, Question};

    use super::*;

    fn board(watched: bool) -> Board {
        let mut board = Board::default();
        board.set_watched(watched);
        board.begin("a", "/some/project", None);
        board
    }

    fn happen(board: &mut Board, detail: Detail) -> bool {
        board.note("a", &Update::Events(vec![Event { seq: 1, time_ms: 0, pid: 0, detail, routine: None }]))
    }

    fn find(board: &mut Board, severity: Severity) -> bool {
        happen(board, Detail::Finding(Box::new(Finding::new("rule", severity, "It did".into(), ""))))
    }

    #[test]
    fn only_a_worse_finding_is_news() {
        use Severity::*;
        let mut board = board(false);
        let told = [Note, Suspicious, Suspicious, Dangerous, Suspicious].map(|it| find(&mut board, it));
        assert_eq!(told, [false, true, false, true, false]);
        assert_eq!(board.runs[0].news.as_ref().unwrap().body, "project: It did");
        assert_eq!(board.mood(), Mood::Attention);
        board.set_watched(true);
        assert_eq!((board.mood(), &board.runs[0].news), (Mood::Running, &None));
    }

    #[test]
    fn a_question_calls_until_it_is_settled_even_in_front_of_the_user() {
        let mut board = board(true);
        let (host, text) = (String::new(), String::new());
        let question = Question { question: 7, host, port: 1, text, downloads_only: false, timeout_ms: 1 };
        happen(&mut board, Detail::Question(question));
        assert_eq!((board.mood(), &board.runs[0].news), (Mood::Attention, &None));
        happen(&mut board, Detail::Answer(Answer { question: 7, choice: Choice::Deny, by_user: false }));
        assert_eq!(board.mood(), Mood::Running);
    }

    #[test]
    fn of_runs_from_outside_only_an_agents_latest_alarming_one_stays() {
        let mut board = Board::default();
        for (id, starter) in [("a", Starter::Agent), ("b", Starter::Agent), ("c", Starter::CommandLine)] {
            board.begin(id, "/project", Some(starter));
            board.lose(id);
        }
        assert_eq!(board.runs.iter().map(|run| run.id.as_str()).collect::<Vec<_>>(), ["b"]);
    }

    #[test]
    fn a_run_that_ends_without_a_report_calls_until_the_user_comes() {
        let mut board = board(false);
        assert!(board.lose("a"));
        assert_eq!((board.mood(), board.live().count()), (Mood::Attention, 0));
        board.set_watched(true);
        assert_eq!(board.mood(), Mood::Idle);
    }
}
