//! Divides a fuzzing run's time among its campaigns, and reports its progress.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Budget;
use crate::host::Host;

/// Diagnosis goes over a failing campaign's cases again, about twice, and that needs time too.
const PASSES_IF_FAILING: u32 = 3;
/// The units of progress in each campaign.
const STEPS: u64 = 100;

/// Decides when the current campaign has to stop.
pub(super) struct TimeBudget<'h> {
    budget: Budget,
    host: &'h dyn Host,
    run_start: Instant,
    campaigns_left: u32,
    campaign_start: Instant,
    campaign_time: Duration,
    is_failing: AtomicBool,
    reported_steps: AtomicU64,
}

impl<'h> TimeBudget<'h> {
    pub fn new(budget: Budget, campaigns: usize, host: &'h dyn Host) -> Self {
        host.begin(campaigns as u64 * STEPS);
        Self {
            budget,
            host,
            run_start: Instant::now(),
            campaigns_left: campaigns as u32,
            campaign_start: Instant::now(),
            campaign_time: Duration::ZERO,
            is_failing: false.into(),
            reported_steps: STEPS.into(),
        }
    }

    /// Gives the next campaign an equal part of the time that is left.
    pub fn start_campaign(&mut self) {
        self.report_progress(1.0);
        if let Budget::Time(time) = self.budget {
            self.campaign_start = Instant::now();
            self.campaign_time =
                time.saturating_sub(self.run_start.elapsed()) / self.campaigns_left;
        }
        self.campaigns_left -= 1;
        self.is_failing = false.into();
        self.reported_steps = 0.into();
    }

    /// Records that the current campaign has a failure, so that time is left for its diagnosis.
    pub fn note_failure(&self) {
        self.is_failing.store(true, Relaxed);
    }

    /// Whether the current campaign, which has run `cases` cases, has used up its time.
    pub fn is_up(&self, cases: u64) -> bool {
        if let Budget::Cases(max_cases) = self.budget {
            self.report_progress(cases as f64 / max_cases as f64);
            return false;
        }
        let passes = if self.is_failing.load(Relaxed) { PASSES_IF_FAILING } else { 1 };
        let used = self.campaign_start.elapsed() * passes;
        self.report_progress(used.div_duration_f64(self.campaign_time));
        used >= self.campaign_time
    }

    fn report_progress(&self, fraction: f64) {
        let steps = (fraction.min(1.0) * STEPS as f64) as u64;
        if let more @ 1.. = steps.saturating_sub(self.reported_steps.fetch_max(steps, Relaxed)) {
            self.host.advance(more);
        }
    }
}
