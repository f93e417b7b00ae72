package dev.steppe.model.job.internal;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Affinity;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.DeviceRule;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.Operator;
import dev.steppe.model.job.Spread;
import dev.steppe.model.job.Task;
import dev.steppe.model.node.NodeValue;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** The rules for constraints, affinities and spreads. */
final class ConstraintAffinitySpreadValidator {
    private static final BiConsumer<String, Problems> ON_NODE = ConstraintAffinitySpreadValidator::checkAttribute;

    private ConstraintAffinitySpreadValidator() {}

    static void check(
            JobType type,
            List<Constraint> constraints,
            List<Affinity> affinities,
            List<Spread> spreads,
            Problems here) {
        checkPreferencesAllowed(type, affinities, "an affinity", here.at("Affinities"));
        checkPreferencesAllowed(type, spreads, "a spread", here.at("Spreads"));
        eachWithinLimit("Constraints", constraints, (rule, at) -> checkConstraint(rule, ON_NODE, at), here);
        eachWithinLimit("Affinities", affinities, (rule, at) -> checkAffinity(rule, ON_NODE, at), here);
        eachWithinLimit("Spreads", spreads, ConstraintAffinitySpreadValidator::checkSpread, here);
    }

    static void checkTask(JobType type, Task task, Problems here) {
        check(type, task.constraints(), task.affinities(), List.of(), here);
        here.each(
                "Constraints",
                task.constraints(),
                (constraint, at) -> at.require(
                        !distinguishes(constraint),
                        "Operand",
                        constraint.operand() + " cannot stand on a task; move it to the group or the job"));
    }

    static void checkVolume(List<Constraint> constraints, Problems here) {
        check(JobType.SERVICE, constraints, List.of(), List.of(), here);
        here.each(
                "Constraints",
                constraints,
                (rule, at) ->
                        at.require(!distinguishes(rule), "Operand", rule.operand() + " cannot stand on a volume"));
    }

    static void checkDevice(DeviceRequest device, Problems here) {
        eachWithinLimit(
                "Constraints",
                device.constraints(),
                (rule, at) -> {
                    if (distinguishes(rule)) {
                        at.at("Operand")
                                .error(rule.operand() + " cannot stand on a device; move it to the group or the job");
                    } else {
                        checkConstraint(rule, DeviceRule::checkReference, at);
                        checkUnit(rule, at);
                    }
                },
                here);
        eachWithinLimit(
                "Affinities",
                device.affinities(),
                (affinity, at) -> {
                    checkAffinity(affinity, DeviceRule::checkReference, at);
                    checkUnit(affinity.rule(), at);
                },
                here);
    }

    private static void checkUnit(Constraint rule, Problems here) {
        if (Operator.spelt(rule.operand()).isPresent()) {
            new DeviceRule(rule).checkUnit(here.at("RTarget"));
        }
    }

    /** A sysbatch job gets only a warning, because Nomad 1.6 accepts these blocks there and existing jobs have them. */
    private static void checkPreferencesAllowed(JobType type, List<?> preferences, String block, Problems here) {
        if (type == JobType.SYSTEM && !preferences.isEmpty()) {
            here.error("a system job runs on every node that suits it, so it may not have " + block + " block");
        } else if (type == JobType.SYSBATCH && !preferences.isEmpty()) {
            here.warn("has no effect: a sysbatch job runs on every node that suits it");
        }
    }

    private static <T> void eachWithinLimit(String field, List<T> rules, BiConsumer<T, Problems> check, Problems here) {
        if (rules.size() > Limits.RULES_PER_LIST) {
            here.at(field).error("a list may have at most " + Limits.RULES_PER_LIST + " rules");
        } else {
            here.each(field, rules, check);
        }
    }

    private static void checkConstraint(Constraint rule, BiConsumer<String, Problems> reference, Problems here) {
        Operator operator = Operator.spelt(rule.operand()).orElse(null);
        if (operator == null) {
            here.at("Operand")
                    .error("unknown constraint operator " + Problems.quote(rule.operand())
                            + Spelling.didYouMean(rule.operand(), Operator.spellings()));
        } else if (operator != Operator.DISTINCT_HOSTS) {
            reference.accept(rule.left(), here.at("LTarget"));
            checkRightOperand(operator, rule, reference, here.at("RTarget"));
        }
    }

    private static void checkRightOperand(
            Operator operator, Constraint rule, BiConsumer<String, Problems> reference, Problems here) {
        String wanted = rule.right();
        if (operator == Operator.DISTINCT_PROPERTY) {
            if (!wanted.matches("|0*[1-9]\\d{0,8}")) {
                here.error("distinct_property takes a count of 1 or more, not " + Problems.quote(wanted));
            }
        } else if (operator == Operator.IS_SET || operator == Operator.IS_NOT_SET) {
            if (!wanted.isEmpty()) {
                here.error(rule.operand() + " takes no value");
            }
        } else if (wanted.isEmpty() && operator != Operator.EQUAL && operator != Operator.NOT_EQUAL) {
            here.error("is missing; the operator " + Problems.quote(rule.operand()) + " needs a value");
        } else if (new NodeValue(wanted).isReference()) {
            reference.accept(wanted, here);
        } else {
            try {
                var _ = operator.against(wanted);
            } catch (IllegalArgumentException e) {
                here.error(String.valueOf(e.getMessage()));
            }
        }
    }

    private static void checkAttribute(String text, Problems here) {
        if (text.isEmpty()) {
            here.error("is missing; name an attribute, such as ${attr.kernel.name} or ${meta.rack}");
        } else if (new NodeValue(text).isUnknown()) {
            here.warn(Problems.quote(text) + " is set on no node" + Spelling.didYouMean(text, NodeValue.properties()));
        } else if (text.contains("$") && !new NodeValue(text).isReference()) {
            here.warn(Problems.quote(text) + " is taken as plain text; a reference stands alone, as in ${meta.rack}");
        }
    }

    private static void checkAffinity(Affinity affinity, BiConsumer<String, Problems> reference, Problems here) {
        here.requireRange("Weight", affinity.weight(), -100, 100);
        here.require(affinity.weight() != 0, "Weight", "an affinity's weight cannot be zero");
        if (distinguishes(affinity.rule())) {
            here.at("Operand").error(affinity.operand() + " cannot be an affinity; use a constraint or a spread");
        } else {
            checkConstraint(affinity.rule(), reference, here);
        }
    }

    private static void checkSpread(Spread spread, Problems here) {
        checkAttribute(spread.attribute(), here.at("Attribute"));
        here.requireRange("Weight", spread.weight(), 1, 100);
        Set<String> values = new HashSet<>();
        eachWithinLimit(
                "SpreadTarget",
                spread.targets(),
                (target, at) -> {
                    at.requireRange("Percent", target.percent(), 0, 100);
                    at.require(
                            values.add(target.value()),
                            "Value",
                            "the spread target " + Problems.quote(target.value()) + " is already defined");
                },
                here);
        long total = spread.targets().stream().mapToLong(Spread.Share::percent).sum();
        here.require(total <= 100, "SpreadTarget", "the spread's percentages add up to " + total + ", above 100");
    }

    private static boolean distinguishes(Constraint rule) {
        return Operator.spelt(rule.operand()).filter(Operator::distinguishes).isPresent();
    }
}
