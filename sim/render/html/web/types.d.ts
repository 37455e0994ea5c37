/* The data in a page. Results are as docs/output.md gives them, less what embed.c leaves out. */

type Shares = Record<string, number>;
type Child = Node | string | null | undefined | false;

interface Finding { code: string; severity: string; message?: string }

interface Job {
  name?: string;
  step_time_s: number;
  tokens_per_s: number;
  tflops_per_gpu: number;
  mfu: number;
  alone_step_time_s: number;
  slowdown: number;
  expected?: { low_s: number; high_s: number; confidence: number; outside_validation: string[] };
  plan: Shares & { schedule: string };
  model?: { name: string | null; parameters: number };
  time_s: Shares;
  bubble: { of_step: number; of_busy: number };
  memory: { peak_gib: number; reserved_gib?: number; budget_gib: number; fits: boolean };
  traffic: Record<string, { sent_bytes: number; by_tier: Shares }>;
  critical_path: { time_s: Shares };
  findings: Finding[];
  launch: { framework: string; ok: boolean; reasons: string[] };
  review: Review;
  what_if?: WhatIf[];
  stages: { time_s: Shares; layers: number; memory_gib: Shares }[];
}

interface HotLink {
  link: string;
  tier: string;
  mean: number;
  peak: number;
  alike: number;
  traffic: { job?: string; dimension: string; share: number }[];
}

interface Run extends Job {
  resolved?: Record<string, string>;
  jobs?: Job[];
  utilisation: Record<string, { mean: number; busiest: number; peak: number }>;
  hottest_links: HotLink[];
  trials?: Shares;
}

/** One of many runs. With `error` it has no results. */
interface Entry extends Run {
  settings?: Record<string, string>;
  labels?: Record<string, string>;
  /** For each of those texts that has a unit: its value in each kind of unit that reads it. */
  quantities?: Record<string, Shares>;
  error?: string;
  measured?: Shares;
}

interface Lane {
  job: number;
  rank: number;
  stage: number;
  alike: number;
  ranks: string;
  /** 0 for what the rank does; the others hold one dimension's transfers. */
  track: number;
  /** Six numbers each: ticks since the last one's end, length, account, name, ticks lost, and the
   * account that they were lost to. */
  slices: number[];
}

interface TierLoad {
  tier: string;
  /** The tick at which the first bin starts, and a thousand times the bins in a step. */
  start: number;
  millibins: number;
  loads: number[];
  /** 1 if some of its links are slow or down. */
  has_fault: number;
}

interface Timeline {
  /** In a step of any job. */
  ticks: number;
  grain_ns: number;
  lanes: Lane[];
  names: string[];
  tiers: TierLoad[];
}

/** A group of switches, which has `children`, or a node, which has `gpus`. */
interface Fabric {
  name: string;
  count?: number;
  /** Of its busiest link upwards. */
  load: number;
  /** The share of its rate that its weakest link upwards has left; absent if all are sound. */
  health?: number;
  /** Of a node's slowest GPU; absent if all are sound. */
  slowness?: number;
  nodes: number;
  oversubscription?: number;
  children?: Fabric[];
  omitted: number;
  /** Job, stage, rank and any slowness; empty for an idle GPU. */
  gpus: number[][];
  nvlink: number;
}

interface Design extends Entry {
  name: string;
  fabric_price: number;
  within_budget: boolean;
  slowdown: number;
  cost_per_billion_tokens: number | null;
  buys: string | null;
  crossings: string;
  parts: Record<string, { name: string; count: number; each: number; price: number }>;
  topology: {
    gpus: number; switches: number; cables: number; optics: number;
    tiers: {
      name: string; nodes: number; switches: number; ports: number; oversubscription?: number;
      carries: string | null;
    }[];
  };
}

interface Designs {
  designs: Design[];
  best: number;
  cheapest_per_token: number;
  budget: number | null;
  conclusion: string;
  illustrative_prices: boolean;
  candidates: number;
  evaluated: number;
  job_count: number;
}

/** A part of a Fabric in which every node is given. */
interface Mapped extends Omit<Fabric, 'children'> {
  children?: Mapped[];
  number: number;
  domain: number;
  /** Of the node's lowest rank; absent if it is idle. */
  job?: number;
  rank: number;
  groups: Shares;
}

/** Where one run lies. A cluster that is too large for a `map` has a `fabric`. */
interface Placement {
  run: number;
  map?: Mapped;
  fabric: Fabric;
  /** A sentence for each job. */
  crossings: string[];
}

interface Placements {
  placements?: Placement[];
  /** Of `place`: nodes by number, and all their names. */
  free?: number[];
  wanted?: number[];
  names?: string[];
}

interface Page<Results> extends Placements {
  command: string;
  command_line: string;
  version: string;
  /** The settings that the user gave over the scenario, as typed. */
  given: Record<string, string>;
  results: Results;
  /** Of a sweep: 1 if its best is by tokens a second per GPU, and not by step time. */
  is_by_tokens?: number;
  /** Of a sweep: the best of the runs that fit and launch. */
  launchable?: number;
  timeline?: Timeline;
  /** From profiler traces. */
  measured?: Timeline;
  fabric?: Fabric;
}

interface Sweep {
  runs: Entry[];
  /** Absent if none fits. */
  best?: number;
  /** `rows` counts those of all shards. */
  sweep: { rows: number; varied: string[] };
}

interface Status { tone: 'good' | 'warning' | 'error' | 'note'; word: string }

interface Subject { resolved?: Record<string, string>; model?: { name: string | null; parameters?: number } }

/** What a kind of page makes of its data. */
interface Report {
  /** The run whose scenario names the page. */
  subject?: Subject;
  /** The title, if the subject gives none. */
  untitled?: string;
  /** A word ahead of the conclusion. */
  status?: Status;
  conclusion: string;
  /** Sentences on what the conclusion's figures rest on. */
  basis?: string[];
  body: Child[];
  footer?: string;
}

interface Exchange {
  dimension: string;
  ranks: number;
  collective: string;
  algorithm: string | null;
  message_bytes: number;
  count: number;
  sent_bytes: number;
  widest_tier: string;
}

interface Review {
  status: string;
  verdict: string;
  audit?: { log: string; findings: Finding[] };
  dimensions: Exchange[];
  answers: { question: string; ok: boolean; answer: string }[];
  floor: { text: string };
  request: { slurm: string; slurm_advice: string[]; kubernetes: string };
}

interface WhatIf {
  resource: string;
  change: string;
  skipped?: string;
  step_time_s: number;
  gain: number;
  fits: boolean;
  worst_other?: { job: string; gain: number };
}

interface Verdict {
  baseline: number;
  best: number;
  causes: { run: number; step_time_s: number; time_s: Shares }[];
}

interface Differences extends Verdict {
  conclusion: string;
  settings: { path: string; values: (string | null)[]; follows?: string }[];
  jobs: (Verdict & { name: string; indices: (number | null)[] })[];
}

interface Placing extends Entry {
  nodes: string[];
  baseline: Entry;
  placing: {
    conclusion: string;
    job: number;
    gain: number | null;
    commands: string | null;
    findings: Finding[];
  };
  fragmentation: {
    conclusion: string;
    cost: number;
    unfragmented: { step_time_s: number };
    mends: { count: number; where: string; nodes: string; step_time_s: number }[];
  };
}

/** A cluster size that a capacity study tried. */
interface Sized extends
  Pick<Entry, 'launch' | 'findings' | 'settings' | 'quantities' | 'step_time_s' | 'tokens_per_s' | 'mfu'> {
  gpus: number;
  error?: string;
  meets_deadline: boolean;
  days: Shares;
  goodput: number;
  scaling_efficiency: number;
  gpu_hours: number;
  cost: number;
  illustrative_prices: boolean;
  within_power: boolean;
  power_w: number;
  power_cap_w?: number;
}

interface Operated { time_shares: Shares; operations: Shares }

/** One job of a fleet. */
interface FleetJob extends Job, Operated, Pick<Sized, 'meets_deadline' | 'days' | 'cost' | 'power_w'> {
  tokens: number;
  alone_mean_days: number;
}

interface Alternative extends Entry, Sized, Operated {
  name: string;
  shortfall?: string;
  sizes?: Sized[];
  costs: Shares;
  gpu_hour_price: number;
  fabric_price: number;
  fabric_share: number;
  energy_kwh: number;
  jobs?: FleetJob[];
  planes: number;
  parts: Design['parts'];
  topology: { tiers: (Shares & { name: string })[] };
}

interface Capacity {
  tokens: number;
  deadline_days: number | null;
  power_budget_w: number | null;
  conclusion: string;
  smallest: (Sized & { option: number }) | null;
  fastest: (Sized & { option: number }) | null;
  cheapest: (Sized & { option: number }) | null;
  as_given?: Sized;
  options: Alternative[];
  assumptions: string[];
}

interface Answer {
  evaluated: number;
  space: { open: Record<string, string>; fixed: Record<string, string> };
  explanation: string;
  runs: Entry[];
  frontier: Pick<Entry, 'settings' | 'step_time_s' | 'memory'>[];
  rule_of_thumb?: Entry;
  safer?: Entry;
  gap: number;
  stopped: boolean;
  findings: Entry['findings'];
  megatron: { flags: string[]; caveats: string[] };
}

interface Cause {
  code: string;
  seconds: number;
  ranks: number[];
  hosts: string | null;
  message: string;
  test: string;
}

interface LoggedStep { step: number; step_s: number }

interface Diagnosis {
  status: string;
  conclusion: string;
  measured?: {
    step_s: number;
    steps: number;
    source?: string;
    drift?: number | null;
    spike_s?: number;
    peak_gib?: number;
    reserved_gib?: number;
  };
  predicted?: Run;
  causes: Cause[];
  possibilities: { code: string; setting: string; message: string; test: string }[];
  ranks: Shares[];
  groups: (Shares & { name: string; dimension: string; ranks: string })[];
  kernels: { class: string; measured_s: number; predicted_s?: number }[];
  notes: string[];
  /** From here on, only a page has them. */
  compares: boolean;
  range?: { low_s: number; high_s: number };
  traced?: { step_s: number; number?: number; is_joined: boolean };
  logged?: Record<'regular' | 'spikes' | 'warm_up' | 'paused', LoggedStep[]> &
    { is_thinned: boolean; spike_count: number };
}
