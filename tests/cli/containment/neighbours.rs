//! A run can't reach another run, or Belljar's own program.

use crate::harness::*;

const HOLDER: &str = r"
import socket, sys
for folder in '.', '/tmp', '/dev/shm': open(f'{folder}/held', 'w').write('x')
tcp, abstract = socket.create_server(('127.0.0.1', 7001)), socket.socket(socket.AF_UNIX)
abstract.bind('\0held'); abstract.listen()
print('holding', flush=True)
sys.stdin.readline()
exec(sys.argv[1])";

const PROBE: &str = r"
import glob, os, socket
print([
    *(os.path.exists(f'{folder}/held') for folder in ['.', '/tmp', '/dev/shm']),
    socket.socket().connect_ex(('127.0.0.1', 7001)) == 0,
    socket.socket(socket.AF_UNIX).connect_ex('\0held') == 0,
    any('hold' + 'ing' in open(file).read() for file in glob.glob('/proc/[0-9]*/cmdline')),
].count(True))";

#[test]
fn a_run_cannot_reach_the_files_sockets_or_processes_of_another() {
    in_both_modes(|s| {
        let mut holder = s.python(HOLDER).arg(PROBE).offline().start();
        holder.await_output("holding");
        s.python(PROBE).offline().run().prints("0\n");

        let search = s.sh("find $0 -name held 2>/dev/null | grep -q . && echo reached; true").arg(&s.data);
        search.run().prints("");
        search.unconfined().run().prints("reached\n");

        holder.send("\n");
        holder.finish().prints("holding\n6\n");
    });
}

#[test]
fn belljars_own_program_cannot_be_changed() {
    on_every_kernel(|s| {
        s.reinstall();
        let probe = s.sh("test -x $0 || exit; chmod u+w $0 && echo changed; rm -f $0 && echo removed; true");
        probe.clone().arg("/run/belljar/init").run().prints("");
        probe.arg(s.binary()).unconfined().run().prints("changed\nremoved\n");
    });
}
