use crate::{harness::*, real_code};

#[test]
fn the_official_client_generates_runs_forks_and_reads_the_diff() {
    let s = Scratch::new();
    s.link_tree(&real_code::fetch(Some("mcp")).join("mcp"), &s.outside("client"));
    let script = s.write(s.outside("agent.py"), include_str!("../../fixtures/agent.py"));
    s.write("test.py", "from mean import mean\nassert mean([1, 2]) == 1.5, mean([1, 2])\nprint('ok')\n");
    let before = Snapshot::of(&s.project);
    let agent = s.command(["python3".into(), script, s.binary(), s.project.clone()]);
    agent.env("PYTHONPATH", s.outside("client")).offline().unconfined().run().prints("done\ndone\n");
    assert_eq!(Snapshot::of(&s.project), before);
}
