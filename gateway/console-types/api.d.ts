// The fields of the API's JSON that the console reads. Only the type check reads this file.

declare namespace Api {
  /** Unix nanoseconds or RFC 3339: the API uses both. */
  type Time = number | string;

  /** An empty list may be null. */
  type List<T> = T[] | null;

  /** An empty map may be null. */
  type Dict<T> = Record<string, T> | null;

  type Dimension = 'CPU' | 'MemoryMB' | 'DiskMB';

  type Resources = Record<Dimension, number>;

  interface Namespace {
    Name: string;
  }

  interface JobRef {
    JobID: string;
    Namespace: string;
  }

  interface JobBase {
    ID: string;
    Namespace: string;
    ParentID: string;
    Type: string;
    Status: string;
    Stop: boolean;
    Priority: number;
    SubmitTime: Time;
  }

  interface Job extends JobBase {
    Name: string;
    Region: string;
    CreateIndex: number;
    DependsOn?: List<{ Job: string }>;
    Waiting?: { Reason: string } | null;
    Version: number;
    Stable: boolean;
    JobModifyIndex: number;
    Meta: Dict<string>;
    TaskGroups: TaskGroup[];
    Periodic: { Spec: string; Specs: List<string>; TimeZone: string } | null;
    ParameterizedJob: { Payload: string; MetaRequired: List<string>; MetaOptional: List<string> } | null;
    UI?: { Description: string; Links: List<{ Label: string; URL: string }> } | null;
  }

  interface TaskGroup {
    Name: string;
    Count: number;
    After?: List<string>;
    Scaling: { Min: number; Max: number } | null;
    Tasks: Task[];
  }

  interface Task {
    Name: string;
    Driver: string;
    Leader: boolean;
    Actions?: List<{ Name: string; Command: string; Args: List<string> }>;
    Lifecycle: { Hook: string } | null;
    Resources: Record<'CPU' | 'Cores' | 'MemoryMB', number> | null;
  }

  type GroupHealth = Record<'Up' | 'Starting' | 'Failing' | 'Waiting' | 'Complete', number>;

  interface JobHealth {
    ID: string;
    Name: string;
    Namespace: string;
    Kind: string;
    Priority: number;
    SubmitTime: Time;
    Condition: string;
    Problems: Problem[];
    Groups: Dict<GroupHealth>;
    Launches: JobCounts;
    NextLaunch: string | null;
  }

  interface JobFileMistake {
    InVariables: boolean;
    Line: number;
    Text: string;
  }

  interface JobFileReading {
    Job: Job | null;
    Format: string;
    Mistakes: JobFileMistake[];
  }

  interface SizeProposal {
    Group: string;
    Resource: 'CPU' | 'MemoryMB';
    Current: number;
    Value: number;
    Verdict: string;
    Reason: string;
  }

  interface TaskUsage {
    Group: string;
    Task: string;
    CPU: number;
    MemoryMB: number;
    Proposals: List<SizeProposal>;
    Points: List<{ Time: Time } & Record<'CPUMean' | 'CPUPeak' | 'MemoryMean' | 'MemoryPeak', number>>;
  }

  interface JobCounts {
    Running: number;
    Pending: number;
    Dead: number;
  }

  interface JobVersions {
    Versions: Job[];
    Diffs: List<Diff>;
  }

  interface JobSubmission {
    Source: string;
    Format: string;
    Version?: number;
    Variables: string;
    VariableFlags?: Dict<string>;
  }

  interface ScaleStatus {
    TaskGroups: Dict<{ Events: List<ScalingEvent> }>;
  }

  interface ScalingEvent {
    Count: number | null;
    PreviousCount: number;
    Error: boolean;
    Message: string;
    Time: Time;
    CreateIndex: number;
  }

  interface Change {
    Type: 'None' | 'Added' | 'Deleted' | 'Edited';
    Name: string;
    Annotations?: List<string>;
  }

  interface FieldDiff extends Change {
    Old: string;
    New: string;
  }

  interface Diff extends Change {
    Fields: List<FieldDiff>;
    Objects: List<Diff>;
    TaskGroups?: List<Diff>;
    Tasks?: List<Diff>;
  }

  type DesiredUpdates = Record<'Place' | 'Canary' | 'DestructiveUpdate' | 'InPlaceUpdate' | 'Migrate' | 'Stop' | 'Ignore', number>;

  interface JobPlan {
    JobModifyIndex: number;
    Annotations: { DesiredTGUpdates: Dict<DesiredUpdates>; PreemptedAllocs: List<AllocationListItem> } | null;
    FailedTGAllocs: Dict<AllocationMetrics>;
    Diff: Diff | null;
    Warnings: string;
    NextPeriodicLaunch: string | null;
  }

  interface AllocationMetrics {
    ConstraintFiltered: Dict<number>;
    DimensionExhausted: Dict<number>;
    CoalescedFailures: number;
    QuotaExhausted?: string[];
  }

  interface Evaluation extends JobRef {
    ID: string;
    TriggeredBy: string;
    Status: string;
    StatusDescription: string;
    FailedTGAllocs: Dict<AllocationMetrics>;
    CreateIndex: number;
    CreateTime: Time;
  }

  interface Deployment extends JobRef {
    ID: string;
    JobVersion: number;
    JobCreateIndex: number;
    ModifyIndex: number;
    Status: string;
    StatusDescription: string;
    TaskGroups: Dict<DeploymentState>;
  }

  interface DeploymentState {
    AutoRevert: boolean;
    Promoted: boolean;
    DesiredTotal: number;
    DesiredCanaries: number;
    PlacedAllocs: number;
    HealthyAllocs: number;
    UnhealthyAllocs: number;
    RequireProgressBy: string | null;
  }

  interface AllocationListItem extends JobRef {
    ID: string;
    Name: string;
    TaskGroup: string;
    JobVersion: number;
    NodeID: string;
    NodeName: string;
    ClientStatus: string;
    ClientDescription: string;
    DesiredStatus: string;
    DesiredDescription: string;
    DeploymentStatus: { Healthy: boolean | null; Canary: boolean } | null;
    TaskStates: Dict<TaskState>;
    CreateTime: Time;
  }

  interface Allocation extends AllocationListItem {
    Job: Job | null;
    Resources: Resources;
    AllocatedResources: { Tasks: Record<string, TaskResources>; Shared: { Ports: List<Port> } };
    PreviousAllocation: string;
    NextAllocation: string;
    PreemptedByAllocation: string;
  }

  interface TaskResources {
    Cpu: { CpuShares: number };
    Memory: { MemoryMB: number };
  }

  interface Port {
    Label: string;
    HostIP: string;
    Value: number;
  }

  interface TaskState {
    State: string;
    Failed: boolean;
    Restarts: number;
    Events: List<{ Type: string; Time: Time; DisplayMessage: string; FailsTask: boolean }>;
  }

  interface ResourceUsage {
    CpuStats: { TotalTicks: number };
    MemoryStats: { RSS: number };
  }

  interface AllocationStats {
    Tasks: Dict<{ ResourceUsage: ResourceUsage }>;
  }

  interface FileInfo {
    Name: string;
    IsDir: boolean;
    Size: number;
    FileMode: string;
    ModTime: Time;
  }

  interface NodeBase {
    ID: string;
    Name: string;
    Datacenter: string;
    NodePool: string;
    Status: string;
    Drain: boolean;
    SchedulingEligibility: string;
  }

  interface Node extends NodeBase {
    NodeClass: string;
    HTTPAddr: string;
    DrainStrategy: { ForceDeadline: string | null; IgnoreSystemJobs: boolean; Surge?: boolean } | null;
    Resources: Resources;
    Reserved: Resources | null;
    Attributes: Dict<string>;
    Meta: Dict<string>;
    Drivers: Dict<{ Detected: boolean; Healthy: boolean; HealthDescription: string }>;
    HostVolumes: Dict<{ Path: string; ReadOnly: boolean }>;
    Events: List<{ Message: string; Timestamp: Time }>;
  }

  interface HostStats {
    CPUTicksConsumed: number;
    Memory: { Used: number; Total: number };
    AllocDirStats: { Used: number; Size: number } | null;
  }

  interface AuthMethod {
    Name: string;
    Type: string;
    Default: boolean;
  }

  interface Token {
    AccessorID: string;
    SecretID: string;
    Name: string;
    Type: string;
    Policies: List<string>;
    Roles: List<{ Name: string }>;
    ExpirationTime?: string | null;
  }

  interface SearchResults<Match> {
    Matches: Dict<List<Match>>;
  }

  interface FuzzyMatch {
    ID: string;
    Scope: string[];
  }

  interface Overview {
    Jobs: JobCounts;
    Nodes: OverviewNode[];
    Waiting: Evaluation[];
    WaitingTotal: number;
    Rollouts: Deployment[];
    RolloutsTotal: number;
    HiddenJobs: number;
    Conditions: Record<string, number>;
    Attention: JobHealth[];
    AttentionTotal: number;
  }

  interface OverviewNode extends NodeBase {
    Capacity: Resources;
    Allocated: Resources;
    Allocations: number;
    Work?: List<OverviewAllocation>;
  }

  interface OverviewAllocation extends JobRef {
    ID: string;
    Name: string;
    ClientStatus: string;
  }

  interface Explanation {
    Problems?: List<Problem>;
    Notes: List<string>;
    Groups: List<GroupExplanation>;
    Placements: List<{ Reasons: List<string> }>;
  }

  interface Problem {
    Kind: string;
    Text: string;
    Group: string;
    AllocID: string;
    NodeID: string;
    NodeName: string;
    Count: number;
    Checks: List<string>;
    Stdout: List<string>;
    Stderr: List<string>;
  }

  interface GroupExplanation {
    Name: string;
    Desired: number;
    Waiting: number;
    Notes: List<string>;
    Funnel: List<FunnelStep>;
    NearestMisses: List<NearestMiss>;
    Suggestions: List<{ Text: string }>;
  }

  interface FunnelStep {
    Rule: string;
    Removed: number;
    Left: number;
  }

  interface NearestMiss {
    NodeID: string;
    NodeName: string;
    Text: string;
  }

  interface WhatIf {
    Totals: Record<'Moved' | 'Stopped' | 'Preempted' | 'NewlyNoRoom', number>;
    Moved: List<WhatIfAllocation>;
    Stopped: List<WhatIfAllocation>;
    Preempted: List<WhatIfAllocation>;
    Warnings?: List<JobRef & { Group: string; Kind: string; Text: string }>;
    NoRoom: List<JobRef & { Group: string; Count: number; CountBefore: number; Reasons: List<string> }>;
    Hidden: number;
  }

  interface WhatIfAllocation {
    Name: string;
    ToNodeName?: string;
  }
}
