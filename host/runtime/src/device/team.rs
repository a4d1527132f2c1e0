//! Threads that take many short phases together. Waking a sleeping thread for each would outlast a small grid's step.

use super::Cpu;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// After this many looks, a waiting thread offers its core to others between looks.
const SPINS: usize = 400;

#[derive(Default)]
struct Meeting {
    arrivals: AtomicUsize,
    abandoned: AtomicBool,
}

/// One thread's place in a team of [`Cpu::in_team`].
pub struct Member<'a> {
    /// From 0, up to the team's size.
    pub number: usize,
    members: usize,
    meeting: &'a Meeting,
}

impl Cpu {
    /// Runs `work` on `members` threads at once.
    pub fn in_team(&self, members: usize, work: &(dyn Fn(&Member) + Sync)) {
        assert!(members <= self.threads());
        let meeting = &Meeting::default();
        self.install(|| {
            rayon::in_place_scope(|scope| {
                (1..members).for_each(|number| scope.spawn(move |_| work(&Member { number, members, meeting })));
                work(&Member { number: 0, members, meeting });
            })
        });
    }
}

impl Member<'_> {
    /// This member's part of `count` items.
    pub fn share(&self, count: usize) -> Range<usize> {
        self.number * count / self.members..(self.number + 1) * count / self.members
    }

    /// Waits until every member has called this as often.
    pub fn meet(&self) {
        let arrivals = &self.meeting.arrivals;
        let all = (arrivals.fetch_add(1, AcqRel) + 1).next_multiple_of(self.members);
        self.wait_for(arrivals, all);
    }

    /// Waits, without sleeping, until other members have raised `counter` to `least`. Panics if one of them does.
    #[inline]
    pub fn wait_for(&self, counter: &AtomicUsize, least: usize) {
        for look in (0..).take_while(|_| counter.load(Acquire) < least) {
            assert!(!self.meeting.abandoned.load(Relaxed), "another thread has failed");
            if look < SPINS { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.meeting.abandoned.fetch_or(std::thread::panicking(), Release);
    }
}
