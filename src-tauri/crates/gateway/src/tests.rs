use std::net::TcpStream;

use belljar_model::{NetworkMode, NetworkPolicy};

use super::*;

/// Serves one connection on the loopback, in a step that ends only once that has been recorded.
fn serve_one(sender: Sender, on_record: fn()) -> io::Result<()> {
    let (udp, tcp) = (UdpSocket::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
    TcpStream::connect(tcp.local_addr()?)?;
    let policy = NetworkPolicy { mode: NetworkMode::Fake, ..Default::default() };
    let config = Config {
        rules: Rules::new(policy, Vec::new(), false, Vec::new()).into(),
        authority: None,
        questions: Questions::new(Duration::ZERO).into(),
        sender,
        book: Arc::default(),
        markers: Arc::default(),
        exchanges: Arc::default(),
    };
    let recorded = Arc::new(tokio::sync::Notify::new());
    let notifier = recorded.clone();
    let record = move |_| {
        on_record();
        notifier.notify_one();
    };
    let served = serve(config, Sockets { udp, tcp, dropped: |_| Ok(0) }, record, recorded.notified());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(async { tokio::time::timeout(Duration::from_secs(120), served).await })
        .expect("it went on")
}

#[test]
fn a_panic_in_one_connections_task_or_in_recording_fails_the_gateway_before_the_step_ends() {
    serve_one(Box::new(|_, _| None), || ()).unwrap();
    let in_task = serve_one(Box::new(|_, _| panic!("on purpose")), || ());
    assert!(in_task.unwrap_err().to_string().contains("on purpose"));
    assert!(serve_one(Box::new(|_, _| None), || panic!("on purpose")).is_err());
}
