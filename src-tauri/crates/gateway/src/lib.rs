//! The far end of a sandbox's network. It forwards nothing: it records each name that is looked up, and
//! answers that there is no such name.

use std::{io, net::SocketAddr};

use belljar_model::{Attempt, Detail, NetworkAttempt, NetworkOperation, Protocol, Sighting};
use hickory_proto::{
    op::{Message, MessageType, ResponseCode},
    rr::RecordType,
};
use tokio::{net::UdpSocket, sync::mpsc::Sender};

/// Serves until `ended`, and then through what is still queued. `sender` names the process on a source port.
pub async fn serve_names(
    socket: std::net::UdpSocket,
    sender: impl Fn(u16) -> u32,
    sightings: Sender<Sighting>,
    ended: impl Future<Output = ()>,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let queue = socket.try_clone()?;
    let socket = UdpSocket::from_std(socket)?;
    let mut ended = std::pin::pin!(ended);
    let mut draining = false;
    let mut names = Names::default();
    let mut packet = [0; 4096];
    loop {
        let received: io::Result<(usize, SocketAddr)> = if draining {
            queue.recv_from(&mut packet)
        } else {
            tokio::select! {
                received = socket.recv_from(&mut packet) => received,
                () = &mut ended => {
                    draining = true;
                    continue;
                }
            }
        };
        let (length, from) = match received {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
            received => received?,
        };
        let pid = sender(from.port());
        let Some((hosts, answer)) = names.answer(pid, &packet[..length]) else { continue };
        for host in hosts {
            let _ = sightings.send(Sighting { pid, detail: lookup(host) }).await;
        }
        let _ = queue.send_to(&answer, from);
    }
}

fn lookup(host: String) -> Detail {
    Detail::Network(NetworkAttempt {
        operation: NetworkOperation::Lookup,
        protocol: Protocol::Dns,
        host: Some(host),
        address: None,
        port: 53,
        attempt: Attempt::blocked("This run has no network, so no name is found."),
    })
}

#[derive(Default)]
struct Names {
    /// The last question that was reported.
    last: Option<(u32, String, RecordType)>,
}

impl Names {
    /// The names to report, and the reply. None if this is not a DNS query.
    fn answer(&mut self, pid: u32, packet: &[u8]) -> Option<(Vec<String>, Vec<u8>)> {
        let query = Message::from_vec(packet)
            .ok()
            .filter(|query| query.metadata.message_type == MessageType::Query)?;
        let mut hosts = Vec::new();
        for question in &query.queries {
            let host = question.name().to_ascii().trim_end_matches('.').to_owned();
            // One look-up asks for IPv4 and IPv6 addresses separately.
            let kind = question.query_type();
            if self.last.take().is_none_or(|last| last.0 != pid || last.1 != host || last.2 == kind) {
                self.last = Some((pid, host.clone(), kind));
                hosts.push(host);
            }
        }
        let mut reply = Message::error_msg(query.metadata.id, query.metadata.op_code, ResponseCode::NXDomain);
        reply.metadata.recursion_desired = query.metadata.recursion_desired;
        reply.metadata.recursion_available = true;
        reply.queries = query.queries;
        Some((hosts, reply.to_vec().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(kind: u8) -> Vec<u8> {
        [&[0, 7, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0][..], b"\x05stats\x04test\0", &[0, kind, 0, 1]].concat()
    }

    #[test]
    fn a_name_is_reported_and_not_found() {
        let (hosts, reply) = Names::default().answer(2, &query(1)).unwrap();
        let reply = Message::from_vec(&reply).unwrap();
        assert_eq!(hosts, ["stats.test"]);
        assert_eq!((reply.metadata.id, reply.metadata.response_code), (7, ResponseCode::NXDomain));
    }

    #[test]
    fn the_two_halves_of_a_lookup_are_one_event_and_a_repeat_is_another() {
        let mut names = Names::default();
        let counts = [1, 28, 1, 28, 1, 1].map(|kind| names.answer(2, &query(kind)).unwrap().0.len());
        assert_eq!(counts, [1, 0, 1, 0, 1, 1]);
    }

    #[test]
    fn a_cut_off_query_gets_no_answer() {
        let whole = query(1);
        assert!((0..whole.len()).all(|length| Names::default().answer(2, &whole[..length]).is_none()));
    }
}
