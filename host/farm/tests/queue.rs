//! The queue's rules, with threads for workers.

use anyhow::{Result, bail};
use rheon_farm::{Attempt, Done, Ending, Farm, Home, Loaded, Outcome, Role, Setting, State, Task, Work, serve};
use rheon_runtime::Deadline;
use serde_json::{Value, json};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

struct Plain;

impl Work for Plain {
    type Input = ();
    type Output = Done;
    const READS_AHEAD: bool = false;

    fn load(&self, _: &Attempt) -> Result<Loaded<()>> {
        Ok(Loaded::Input(()))
    }

    fn store(&self, _: &Attempt, done: Done) -> Result<Outcome> {
        Ok(Outcome::Done(done))
    }
}

fn task(name: &str, needs: &[String]) -> Task {
    Task { name: name.into(), batch: "all".into(), needs: needs.into(), input: json!(needs), gathers: false }
}

fn giving(output: Value) -> Result<Done> {
    Ok(Done { output, ..Done::default() })
}

fn farm_of(tasks: &[Task], settings: &[Setting]) -> (tempfile::TempDir, Farm) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::create(folder.path(), None, None).unwrap();
    (folder, Farm::create(home, None, (&(), tasks), settings, &Deadline::never()).unwrap())
}

fn work(farm: &Farm, workers: usize, compute: impl Fn(&Attempt) -> Result<Done> + Sync) -> Vec<Ending> {
    std::thread::scope(|scope| {
        let worker = || serve(farm, Role::Worker, &Plain, |attempt, ()| compute(attempt)).unwrap();
        Vec::from_iter((0..workers).map(|_| scope.spawn(worker)))
            .into_iter()
            .map(|worker| worker.join().unwrap())
            .collect()
    })
}

#[test]
fn each_task_runs_once_and_after_those_that_it_needs() {
    let (mut random, name) = (fastrand::Rng::with_seed(8), |number: usize| format!("it's $1; -- {number}"));
    let (mut tasks, mut depths) = (Vec::new(), Vec::<u64>::new());
    for number in 0..300 {
        let needs = random.choose_multiple(0..number, 3);
        depths.push(1 + needs.iter().map(|&needed| depths[needed]).max().unwrap_or(0));
        tasks.push(task(&name(number), &Vec::from_iter(needs.into_iter().map(name))));
    }
    tasks.reverse();
    let ((_folder, farm), runs) = (farm_of(&tasks, &[]), Mutex::new(0));
    let endings = work(&farm, 4, |attempt| {
        *runs.lock().unwrap() += 1;
        let needed =
            attempt.input::<Vec<String>>()?.into_iter().map(|needed| attempt.output_of::<u64>(&needed).unwrap());
        giving(json!(1 + needed.max().unwrap_or(0)))
    });
    assert_eq!((endings, runs.into_inner().unwrap()), (vec![Ending::Finished; 4], 300));
    let outputs = farm.outputs("all").unwrap();
    assert!((0..300).all(|number| outputs[&name(number)] == depths[number]));
}

#[test]
fn retries_are_bounded_and_a_failure_holds_up_only_what_needs_it() {
    let tasks = [task("broken", &[]), task("after", &["broken".into()]), task("flaky", &[])];
    let (_folder, farm) = farm_of(&tasks, &[Setting::Retries(1)]);
    let endings = work(&farm, 1, |attempt| match (&*attempt.name, attempt.number) {
        ("broken", number) => bail!("no luck\0 at {number}"),
        ("flaky", 1) => panic!("even this is only a failure"),
        (_, number) => giving(json!(number)),
    });
    let (status, done) = (farm.status().unwrap(), farm.outputs("all").unwrap());
    assert_eq!((endings[0], status.headway.state, json!(done)), (Ending::Failed, State::Failed, json!({ "flaky": 2 })));
    assert_eq!(
        json!(status.failures),
        json!([{ "task": "broken", "attempts": 2, "error": "no luck at 2", "is_bad_input": false }])
    );

    assert_eq!(farm.retry().unwrap(), 1);
    assert_eq!(work(&farm, 1, |attempt| giving(json!(attempt.number))), [Ending::Finished]);
    assert_eq!(json!(farm.outputs("all").unwrap()), json!({ "broken": 3, "after": 1, "flaky": 2 }));
}

#[test]
fn an_attempt_past_its_time_limit_changes_nothing_when_it_ends() {
    let (_folder, farm) = farm_of(&[task("slow", &[])], &[Setting::TimeLimit(Duration::from_millis(100))]);
    let (has_successor, wait_until) = (AtomicBool::new(false), |happened: &dyn Fn() -> bool| {
        while !happened() {
            std::thread::sleep(Duration::from_millis(2));
        }
    });
    work(&farm, 2, |attempt| {
        if attempt.number == 1 {
            wait_until(&|| attempt.is_lost() && has_successor.load(Ordering::Relaxed));
            return Ok(Done { output: json!("late"), add: vec![task("intruder", &[])], ..Done::default() });
        }
        farm.set(&[Setting::TimeLimit(Duration::from_secs(600))])?;
        has_successor.store(true, Ordering::Relaxed);
        // The late one reports while this one holds the task.
        std::thread::sleep(Duration::from_millis(500));
        giving(json!("in time"))
    });
    assert_eq!(json!(farm.outputs("all").unwrap()), json!({ "slow": "in time" }));
}

#[test]
fn a_task_adds_and_forgets_others_as_it_completes() {
    let doomed = Task { batch: "doomed".into(), ..task("doomed", &["first".into()]) };
    let (_folder, farm) = farm_of(&[task("first", &[]), doomed], &[]);
    work(&farm, 2, |attempt| match &*attempt.name {
        "first" => {
            Ok(Done { forget: vec!["doomed".into()], add: vec![task("next", &["doomed".into()])], ..Done::default() })
        }
        name => giving(json!(name)),
    });
    assert_eq!(json!(farm.outputs("all").unwrap()), json!({ "first": null, "next": "next" }));
    assert_eq!(farm.headway().unwrap().tasks_done, 2);
}
