package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.device.Quantity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/** A constraint or an affinity of a {@code device} block, prepared for matching. Not thread-safe. */
public final class DeviceRule {
    private static final String IDS = "${device.ids}";
    private static final String ATTRIBUTE = "${device.attr.";
    private static final List<String> PROPERTIES =
            List.of(IDS, "${device.vendor}", "${device.type}", "${device.model}");
    private static final Set<Operator> COMPARISONS = Set.of(
            Operator.EQUAL, Operator.NOT_EQUAL, Operator.LESS, Operator.AT_MOST, Operator.GREATER, Operator.AT_LEAST);

    private final Constraint rule;
    private final Operator operator;
    private final Map<List<String>, Boolean> answers = new HashMap<>();

    /** The rule's operator must be valid. */
    public DeviceRule(Constraint rule) {
        this.rule = rule;
        Operator written = Operator.spelt(rule.operand()).orElseThrow();
        // Each device is tested alone, so a list of IDs means "one of these".
        this.operator = written == Operator.CONTAINS_ALL && rule.left().equals(IDS) ? Operator.CONTAINS_ANY : written;
    }

    /** Reports a side of a rule that no device could have. */
    public static void checkReference(String text, Problems here) {
        if (!PROPERTIES.contains(text) && !isAttribute(text)) {
            here.error(Problems.quote(text) + " is nothing that a device has; use ${device.attr.NAME}, "
                    + String.join(", ", PROPERTIES));
        }
    }

    /** Reports a quantity that would silently match no device. */
    public void checkUnit(Problems here) {
        if (!COMPARISONS.contains(operator) || !isAttribute(rule.left()) || Quantity.parse(rule.right()) != null) {
            return;
        }
        Matcher parts = Quantity.SHAPE.matcher(rule.right());
        if (parts.matches()) {
            here.warn("the unit " + Problems.quote(parts.group(2)) + " is unknown, so this is compared as text"
                    + Spelling.didYouMean(parts.group(2), Quantity.units()));
        } else if (rule.left().equals(ATTRIBUTE + "memory}") && rule.right().matches("[\\d.]+")) {
            here.warn("has no unit, so it matches no card's memory; write it as in \"16 GiB\"");
        }
    }

    /** Whether the rule can tell devices of one group apart. */
    public boolean readsIds() {
        return rule.left().equals(IDS) || rule.right().equals(IDS);
    }

    public boolean holds(DeviceGroup group, String id) {
        String value = valueOf(rule.left(), group, id);
        String wanted = valueOf(rule.right(), group, id);
        return (value == null || wanted == null)
                ? operator.holdsForUnset(value != null, wanted != null)
                : answers.computeIfAbsent(List.of(value, wanted), _ -> compare(value, wanted));
    }

    private boolean compare(String value, String wanted) {
        Quantity has = Quantity.parse(value);
        Quantity bound = Quantity.parse(wanted);
        if (COMPARISONS.contains(operator) && (has != null || bound != null)) {
            return (has != null && bound != null && has.isComparableTo(bound))
                    ? operator.against(bound.inBaseUnit()).test(has.inBaseUnit())
                    : operator == Operator.NOT_EQUAL;
        }
        try {
            return operator.against(wanted).test(value);
        } catch (IllegalArgumentException _) {
            // Only a value read from the device can be invalid: the job's values were validated on submission.
            return false;
        }
    }

    private static boolean isAttribute(String text) {
        return text.startsWith(ATTRIBUTE) && text.endsWith("}");
    }

    private static @Nullable String valueOf(String text, DeviceGroup group, String id) {
        if (isAttribute(text)) {
            DeviceAttribute attribute = group.attributes().get(text.substring(ATTRIBUTE.length(), text.length() - 1));
            return attribute == null ? null : attribute.text();
        }
        return switch (text) {
            case IDS -> id;
            case "${device.vendor}" -> group.vendor();
            case "${device.type}" -> group.type();
            case "${device.model}" -> group.name();
            default -> text;
        };
    }
}
