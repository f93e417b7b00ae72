package dev.steppe.scheduler.api.rights;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_EMPTY;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.jobspec.JobFileException;
import dev.steppe.jobspec.PolicyFile;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.Spelling;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.protocol.VaultPath;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A policy's text, parsed. The API shows it as {@code RulesJSON}. */
@JsonTypeName("PolicyRules")
public record AclPolicyRules(
        List<RuleBlock> namespaces,
        List<RuleBlock> nodePools,
        List<RuleBlock> hostVolumes,
        @Nullable PolicyLevel node,
        @Nullable PolicyLevel agent,
        @Nullable PolicyLevel operator,
        @Nullable PolicyLevel quota,
        @Nullable PolicyLevel plugin,
        @JsonInclude(NON_EMPTY) List<NamedLevel> keys,
        @JsonInclude(NON_EMPTY) List<NamedLevel> keyPrefixes,
        @JsonInclude(NON_EMPTY) List<NamedLevel> services,
        @JsonInclude(NON_EMPTY) List<NamedLevel> servicePrefixes,
        @JsonInclude(NON_EMPTY) List<NamedLevel> sessions,
        @JsonInclude(NON_EMPTY) List<NamedLevel> sessionPrefixes) {

    private static final String DENY = "deny";
    private static final AclPolicyRules NONE = parse("");

    @JsonTypeName("PolicyRulesBlock")
    public record RuleBlock(
            String name,
            String policy,
            List<String> capabilities,
            @Nullable Paths variables) {}

    @JsonTypeName("PolicyRulesPaths")
    public record Paths(List<PathRule> paths) {}

    @JsonTypeName("PolicyRulesPathRule")
    public record PathRule(String pathSpec, List<String> capabilities) {}

    @JsonTypeName("PolicyRulesLevel")
    public record PolicyLevel(String policy) {}

    @JsonTypeName("PolicyRulesNamedLevel")
    public record NamedLevel(
            String name,
            String policy,
            @JsonInclude(NON_EMPTY) String intentions) {}

    /** Whether there are rules that a scheduler before feature version 2 cannot parse. */
    public boolean usesConsulRules() {
        return Stream.of(keys, keyPrefixes, services, servicePrefixes, sessions, sessionPrefixes)
                .anyMatch(rules -> !rules.isEmpty());
    }

    /** Refuses rules that do not parse, or make no sense. */
    public static AclPolicyRules parse(String text) {
        Problems problems = new Problems();
        try {
            AclPolicyRules rules = JsonInput.read(PolicyFile.parse("rules", text), AclPolicyRules.class, problems);
            rules.addTo(new MergedAclRules(), problems);
            problems.refuseIfAny("invalid rules");
            return rules;
        } catch (JobFileException e) {
            throw Refusal.invalid("failed to parse the rules: " + e.getMessage());
        }
    }

    /** The rules as the API shows them: each block also lists the capabilities that its {@code policy} stands for. */
    public AclPolicyRules expanded() {
        return new AclPolicyRules(
                expanded(AclResourceKind.NAMESPACE, namespaces),
                expanded(AclResourceKind.NODE_POOL, nodePools),
                expanded(AclResourceKind.HOST_VOLUME, hostVolumes),
                node,
                agent,
                operator,
                quota,
                plugin,
                keys,
                keyPrefixes,
                services,
                servicePrefixes,
                sessions,
                sessionPrefixes);
    }

    private static List<RuleBlock> expanded(AclResourceKind kind, List<RuleBlock> blocks) {
        return blocks.stream()
                .map(block -> {
                    Stream<String> implied = block.policy().equals(DENY)
                            ? Stream.of(DENY)
                            : AclCapability.ofKind(kind)
                                    .filter(it -> it.levels().contains(block.policy()))
                                    .map(AclCapability::policyName);
                    List<String> all = Stream.concat(block.capabilities().stream(), implied)
                            .distinct()
                            .toList();
                    return new RuleBlock(block.name(), block.policy(), all, block.variables());
                })
                .toList();
    }

    /** Whether the text has no rule at all, as when it is blank or only comments. */
    public boolean isEmpty() {
        return equals(NONE);
    }

    /** Refuses a path that no variable can have. This is no part of {@link #parse}, since stored policies may hold one. */
    public void refuseUnmatchablePaths() {
        Problems problems = new Problems();
        for (RuleBlock block : namespaces) {
            Paths variables = block.variables();
            for (PathRule rule : variables == null ? List.<PathRule>of() : variables.paths()) {
                String path = rule.pathSpec();
                Problems here =
                        problems.at("namespace " + Problems.quote(block.name())).at("path " + Problems.quote(path));
                if (path.startsWith("/")) {
                    here.error("can match no variable, since none starts with \"/\"; remove the leading slash");
                } else if (!(path.matches("[\\w.~/*-]+") || path.startsWith(VaultPath.VARIABLE_PREFIX))
                        || path.contains("//")) {
                    here.error(
                            "can match no variable: use letters, digits, \"-\", \"_\", \".\" and \"~\", one \"/\" between the parts, and \"*\" for any text");
                }
            }
        }
        problems.refuseIfAny("invalid rules");
    }

    void addTo(MergedAclRules grants, Problems problems) {
        namespaces.forEach(block -> add(AclResourceKind.NAMESPACE, block, grants, problems));
        nodePools.forEach(block -> add(AclResourceKind.NODE_POOL, block, grants, problems));
        hostVolumes.forEach(block -> add(AclResourceKind.HOST_VOLUME, block, grants, problems));
        add(AclResourceKind.NODE, node, grants, problems);
        add(AclResourceKind.AGENT, agent, grants, problems);
        add(AclResourceKind.OPERATOR, operator, grants, problems);
        add(AclResourceKind.QUOTA, quota, grants, problems);
        add(AclResourceKind.PLUGIN, plugin, grants, problems);
        add(AclResourceKind.KEY, keys, false, grants, problems);
        add(AclResourceKind.KEY, keyPrefixes, true, grants, problems);
        add(AclResourceKind.SERVICE, services, false, grants, problems);
        add(AclResourceKind.SERVICE, servicePrefixes, true, grants, problems);
        add(AclResourceKind.SESSION, sessions, false, grants, problems);
        add(AclResourceKind.SESSION, sessionPrefixes, true, grants, problems);
    }

    private static void add(
            AclResourceKind kind, List<NamedLevel> rules, boolean prefix, MergedAclRules grants, Problems problems) {
        for (NamedLevel rule : rules) {
            Problems here = problems.at(kind.blockName() + (prefix ? "_prefix " : " ") + Problems.quote(rule.name()));
            if (rule.name().endsWith("*")) {
                here.error("a star is no wildcard here; use " + kind.blockName() + "_prefix without it");
            }
            AclCapabilitySet level = ofLevel(kind, rule.policy(), here);
            grants.addNamed(
                    kind,
                    rule.name(),
                    prefix,
                    kind == AclResourceKind.SERVICE ? level.plus(ofIntentions(rule.intentions(), here)) : level);
        }
    }

    /** As in Consul, a rule about a service lets its intentions be read unless it says otherwise. */
    private static AclCapabilitySet ofIntentions(String level, Problems here) {
        here.require(Set.of("", "read", "write", DENY).contains(level), "intentions", "must be read, write or deny");
        return switch (level) {
            case "write" ->
                AclCapabilitySet.of(Stream.of(AclCapability.READ_INTENTIONS, AclCapability.WRITE_INTENTIONS));
            case DENY -> AclCapabilitySet.NOTHING;
            default -> AclCapabilitySet.of(Stream.of(AclCapability.READ_INTENTIONS));
        };
    }

    private static void add(
            AclResourceKind kind, @Nullable PolicyLevel level, MergedAclRules grants, Problems problems) {
        if (level != null) {
            grants.add(kind, "", ofLevel(kind, level.policy(), problems.at(kind.blockName())));
        }
    }

    private static void add(AclResourceKind kind, RuleBlock block, MergedAclRules grants, Problems problems) {
        Problems here = problems.at(kind.blockName() + " " + Problems.quote(block.name()));
        if (!block.name().matches("[\\w.*-]{1,128}")) {
            here.error("invalid name: use up to 128 letters, digits, dashes, underscores, dots and stars");
        }
        AclCapabilitySet level =
                block.policy().isEmpty() ? AclCapabilitySet.NOTHING : ofLevel(kind, block.policy(), here);
        grants.add(kind, block.name(), level.plus(ofCapabilityNames(kind, block.capabilities(), here)));
        Paths variables = block.variables();
        if (variables != null) {
            here.require(!variables.paths().isEmpty(), "variables", "needs at least one path block");
            variables.paths().forEach(path -> add(block.name(), path, grants, here));
        }
    }

    private static void add(String namespace, PathRule path, MergedAclRules grants, Problems problems) {
        Problems here = problems.at("path " + Problems.quote(path.pathSpec()));
        if (!path.pathSpec().matches("\\P{Cc}{1,256}")) {
            here.error("invalid path: use 1 to 256 printable characters");
        }
        grants.add(
                AclResourceKind.VARIABLES,
                MergedAclRules.variable(namespace, path.pathSpec()),
                ofCapabilityNames(AclResourceKind.VARIABLES, path.capabilities(), here));
    }

    private static AclCapabilitySet ofLevel(AclResourceKind kind, String level, Problems here) {
        Set<String> known = new TreeSet<>(Set.of(DENY));
        AclCapability.ofKind(kind).forEach(it -> known.addAll(it.levels()));
        if (!known.contains(level)) {
            here.error("invalid policy " + Problems.quote(level) + "; it must be one of " + String.join(", ", known));
        }
        return level.equals(DENY)
                ? AclCapabilitySet.DENIAL
                : AclCapabilitySet.of(
                        AclCapability.ofKind(kind).filter(it -> it.levels().contains(level)));
    }

    private static AclCapabilitySet ofCapabilityNames(AclResourceKind kind, List<String> words, Problems here) {
        List<String> known = Stream.concat(
                        Stream.of(DENY), AclCapability.ofKind(kind).map(AclCapability::policyName))
                .toList();
        words.stream()
                .filter(word -> !known.contains(word))
                .forEach(word ->
                        here.error("invalid capability " + Problems.quote(word) + Spelling.didYouMean(word, known)));
        return words.contains(DENY)
                ? AclCapabilitySet.DENIAL
                : AclCapabilitySet.of(AclCapability.ofKind(kind).filter(it -> words.contains(it.policyName())));
    }
}
