package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** The traffic that a Connect sidecar intercepts. It is stored as JSON within {@link Service#connect}. */
public record TransparentProxy(
        @JsonProperty("UID") String uid,
        int outboundPort,
        List<String> excludeInboundPorts,
        List<Integer> excludeOutboundPorts,
        @JsonProperty("ExcludeOutboundCIDRs") List<String> excludeOutboundCidrs,
        @JsonProperty("ExcludeUIDs") List<String> excludeUids,
        boolean noDns) {}
