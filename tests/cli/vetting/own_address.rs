//! The sandbox's own address is an ordinary private one, and using it is not reaching out.

use crate::harness::*;

#[test]
fn a_server_on_the_private_address_is_reached_by_it_and_by_the_host_name_and_stays_quiet() {
    let code = r"
import ipaddress
probe = socket.socket(type=socket.SOCK_DGRAM); probe.connect(('192.0.2.10', 53))
own = probe.getsockname()[0]
assert any(ipaddress.ip_address(own) in ipaddress.ip_network(net) for net in ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16']), own
server = socket.create_server(('', 3000))
for host in own, socket.gethostname():
    socket.create_connection((host, 3000)).sendall(b'hello')
    print(server.accept()[0].recv(9).decode())
socket.create_server((own, 3001))
socket.socket(type=socket.SOCK_DGRAM).sendto(b'hello', (own, 3002))";
    let w = World::new();
    let run = w.python(code).run().prints("hello\nhello\n").verdict("quiet");
    assert!(run.listed("findings", json!({})).is_empty(), "{run}");
    w.received_nothing();
}
