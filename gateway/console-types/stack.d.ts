// The API's JSON for services, secrets, storage, quotas and servers. Only the type check reads this file.

declare namespace Api {
  interface ServiceHealth {
    Namespace: string;
    ServiceName: string;
    Tags: List<string>;
    Health: Record<string, number>;
  }

  interface ServiceInstance extends JobRef {
    ID: string;
    AllocID: string;
    NodeName: string;
    Address: string;
    Port: number;
    Health: string;
    Checks?: List<{ Name: string; Status: string; Output: string }>;
  }

  type Intention = Record<'Source' | 'Destination' | 'Action' | 'Description', string>;

  interface Variable {
    Namespace: string;
    Path: string;
    Items?: Dict<string>;
    ModifyIndex: number;
    ModifyTime: Time;
  }

  interface KeyValue {
    Key: string;
    Value: string | null;
    Flags: number;
    ModifyIndex: number;
  }

  interface Policy {
    Name: string;
    Description: string;
    Rules: string;
    JobACL?: object | null;
    ModifyIndex: number;
  }

  interface VolumeListItem extends Record<'ID' | 'Name' | 'Namespace' | 'Type' | 'PluginID' | 'ExternalID' | 'NodeID', string> {
    Schedulable: boolean;
    CurrentReaders: number;
    CurrentWriters: number;
    NodesHealthy: number;
    NodesExpected: number;
  }

  interface Volume extends VolumeListItem {
    Source: string;
    HostPath: string;
    Capacity: number;
    RequestedCapabilities: List<{ AccessMode: string }>;
    Claims: List<{ AllocationID: string; NodeID: string; Writes: boolean; Phase: string; Problem: string }>;
  }

  interface NamespaceUsage {
    Namespace: string;
    Quota: string;
    Allocations: number;
    Reserved: Resources;
    Used: Record<'CPU' | 'MemoryMB' | 'Allocations', number> | null;
  }

  interface QuotaLimit {
    Region: string;
    Hash: string;
    RegionLimit: Record<Dimension | 'Cores' | 'MemoryMaxMB', number> & { Devices: List<{ Name: string; Count: number }> };
  }

  interface Quota {
    Name: string;
    Description: string;
    Limits: List<QuotaLimit>;
  }

  interface QuotaUsage {
    Name: string;
    Used: Dict<QuotaLimit>;
  }

  type Finding = Record<'Check' | 'Severity' | 'Summary' | 'Fix', string>;

  interface Diagnosis {
    Findings: Finding[];
  }
}
