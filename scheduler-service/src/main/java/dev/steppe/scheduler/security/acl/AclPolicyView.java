package dev.steppe.scheduler.security.acl;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.scheduler.api.rights.AclPolicyRules;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;

/** A policy as the API shows it, with its rules parsed. */
@JsonTypeName("AclPolicyControllerFull")
public record AclPolicyView(
        @JsonUnwrapped AclPolicy policy,
        @JsonProperty("RulesJSON") AclPolicyRules parsed) {
    public static AclPolicyView of(AclPolicy policy) {
        return new AclPolicyView(policy, AclPolicyRules.parse(policy.rules()).expanded());
    }
}
