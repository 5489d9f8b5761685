//! Compiles the policy to a seccomp filter: allowed calls run, and every other goes to the listener.
//!
//! x32 calls have other numbers, so the allow-list sends them to the listener too. If the listener is gone,
//! the kernel fails all of these with ENOSYS.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use syscalls::Sysno;

use crate::policy::{Condition, POLICY, Test};

/// One BPF instruction: code, jump if true, jump if false, operand.
pub type Instruction = (u16, u8, u8, u32);

/// With `watch_failures`, an `exit_group` with a status other than 0 is watched too.
pub fn compile(watch_failures: bool) -> Result<Vec<Instruction>, BackendError> {
    let mut unseen = BTreeMap::new();
    for (call, unless) in POLICY.unseen() {
        unseen.insert(i64::from(call.id()), unless.map_or(Ok(Vec::new()), negate)?);
    }
    if watch_failures {
        let failure = Condition { arg: 0, test: Test::AnyBit(0xff) };
        unseen.insert(i64::from(Sysno::exit_group.id()), negate(&failure)?);
    }

    // seccompiler has no action for a listener, so `Trace` stands in for it. It also kills the calls of
    // other architectures, which Belljar would rather see and explain.
    let arch = std::env::consts::ARCH.try_into()?;
    let program: BpfProgram =
        SeccompFilter::new(unseen, SeccompAction::Trace(0), SeccompAction::Allow, arch)?.try_into()?;
    let is_return = |code: u16| u32::from(code) == libc::BPF_RET | libc::BPF_K;
    let notify = |code: u16, k: u32| {
        if is_return(code) && k != libc::SECCOMP_RET_ALLOW { libc::SECCOMP_RET_USER_NOTIF } else { k }
    };
    Ok(program.into_iter().map(|op| (op.code, op.jt, op.jf, notify(op.code, op.k))).collect())
}

/// Rules, any one of which matches exactly when `condition` does not hold.
fn negate(condition: &Condition) -> Result<Vec<SeccompRule>, BackendError> {
    let low = |op: SeccompCmpOp, value: u32| {
        SeccompCondition::new(condition.arg, SeccompCmpArgLen::Dword, op, value.into())
    };
    let alternatives = match &condition.test {
        Test::Is(values) => vec![values.iter().map(|v| low(SeccompCmpOp::Ne, *v)).collect::<Result<_, _>>()?],
        Test::IsNot(values) => values
            .iter()
            .map(|v| Ok(vec![low(SeccompCmpOp::Eq, *v)?]))
            .collect::<Result<_, BackendError>>()?,
        Test::AnyBit(mask) => vec![vec![low(SeccompCmpOp::MaskedEq((*mask).into()), 0)?]],
        Test::Set(set) => {
            let op = if *set { SeccompCmpOp::Eq } else { SeccompCmpOp::Ne };
            vec![vec![SeccompCondition::new(condition.arg, SeccompCmpArgLen::Qword, op, 0)?]]
        }
    };
    alternatives.into_iter().map(SeccompRule::new).collect()
}
