//! Threads and interruption.
//!
//! Callers cut work into tasks by the data alone, and results merge in task order, so the thread
//! count never changes a bit. No thread outlives its call, which keeps `fork` safe.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Elements read from memory that repay starting one more thread.
const WORK_PER_THREAD: usize = 600_000;

/// Receives the number of alphas solved so far, and returns false to cancel.
pub type Watcher<'a> = &'a (dyn Fn(usize) -> bool + Sync);

pub struct Workers<'a> {
    threads: usize,
    watcher: Watcher<'a>,
    caller: ThreadId,
    last_poll: Mutex<Instant>,
    cancelled: AtomicBool,
    progress: AtomicUsize,
}

impl<'a> Workers<'a> {
    pub fn new(threads: usize, watcher: Watcher<'a>) -> Self {
        Self {
            threads,
            watcher,
            caller: thread::current().id(),
            last_poll: Mutex::new(Instant::now()),
            cancelled: AtomicBool::new(false),
            progress: AtomicUsize::new(0),
        }
    }

    pub fn report(&self, solved: usize) {
        self.progress.store(solved, Relaxed);
    }

    /// Fails once the call is cancelled. Only the calling thread consults the watcher.
    pub fn check(&self) -> Result<()> {
        if thread::current().id() == self.caller && !self.cancelled.load(Relaxed) {
            let mut last_poll = self.last_poll.lock().expect("only the caller locks this");
            if last_poll.elapsed() >= POLL_INTERVAL {
                self.cancelled.store(!(self.watcher)(self.progress.load(Relaxed)), Relaxed);
                *last_poll = Instant::now();
            }
        }
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Runs every task and hands the results to `merge` in order. `work` is the total cost, in
    /// elements read from memory.
    pub fn fold<Task: Send, Out: Send>(
        &self,
        tasks: Vec<Task>,
        work: usize,
        run: impl Fn(Task) -> Result<Out> + Sync,
        mut merge: impl FnMut(Out),
    ) -> Result<()> {
        let threads = self.threads.min(tasks.len()).min(work / WORK_PER_THREAD);
        let run = |task| self.check().and_then(|()| run(task));
        if threads <= 1 {
            return tasks.into_iter().try_for_each(|task| run(task).map(&mut merge));
        }
        let count = tasks.len();
        let queue = Mutex::new(tasks.into_iter().enumerate());
        let run_next = || {
            let next = queue.lock().expect("no task runs under the lock").next();
            next.map(|(index, task)| (index, run(task)))
        };
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for _ in 1..threads {
                let sender = sender.clone();
                // A thread that cannot start leaves its share to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    while run_next().is_some_and(|done| sender.send(done).is_ok()) {}
                });
            }
            drop(sender);
            let mut waiting = BTreeMap::new();
            let mut merged = 0;
            while merged < count {
                let done = match receiver.try_recv().ok().or_else(run_next) {
                    Some(done) => Some(done),
                    None => self.wait(&receiver)?,
                };
                waiting.extend(done);
                while let Some(result) = waiting.remove(&merged) {
                    merge(result?);
                    merged += 1;
                }
            }
            Ok(())
        })
    }

    /// Runs a long job that cannot poll. A cancelled job is left to finish unobserved.
    pub fn uninterruptible<Out: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<Out> + Send + 'static,
    ) -> Result<Out> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || drop(sender.send(job())))
            .map_err(|_| Error::Invalid("a thread could not be started"))?;
        loop {
            if let Some(result) = self.wait(&receiver)? {
                return result;
            }
        }
    }

    fn wait<T>(&self, receiver: &mpsc::Receiver<T>) -> Result<Option<T>> {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(value) => Ok(Some(value)),
            Err(RecvTimeoutError::Timeout) => self.check().map(|()| None),
            Err(RecvTimeoutError::Disconnected) => Err(Error::Invalid("a worker thread failed")),
        }
    }
}

/// Cuts `range` into the fewest nearly equal parts of at most about `longest` elements.
pub fn split(range: Range<usize>, longest: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let parts = range.len().div_ceil(longest.max(1)).max(1);
    // Multiples of 16 keep vector kernels and the sketch's panels whole.
    let step = range.len().div_ceil(parts).next_multiple_of(16).max(16);
    range.clone().step_by(step).map(move |start| start..range.end.min(start + step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_merge_in_task_order() {
        let mut seen = Vec::new();
        let run = |task: u64| {
            thread::sleep(Duration::from_micros(task * 37 % 200));
            Ok(task)
        };
        let workers = Workers::new(5, &|_| true);
        workers.fold((0..60).collect(), usize::MAX, run, |task| seen.push(task)).unwrap();
        assert_eq!(seen, (0..60).collect::<Vec<_>>());
    }

    #[test]
    fn a_watcher_cancels_every_thread() {
        let workers = Workers::new(3, &|_| false);
        let endless = |_| loop {
            workers.check()?;
        };
        let outcome = workers.fold(vec![(); 3], usize::MAX, endless, |()| ());
        assert_eq!(outcome, Err(Error::Interrupted));
    }

    #[test]
    fn parts_cover_the_range() {
        let parts: Vec<_> = split(5..1005, 300).collect();
        assert_eq!(parts, [5..261, 261..517, 517..773, 773..1005]);
    }
}
