package dev.steppe.model;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Collects what is wrong with a document, each problem once and under its path, so that one reply can list them all.
 * {@link #at} gives a view of the same collection further down the document.
 */
public final class Problems {
    private static final int MAX_LISTED = 100;
    private static final int MAX_QUOTE_LENGTH = 160;

    /** @param steps the field names and list positions that {@code path} spells out */
    public record Problem(List<Object> steps, String path, String message) {
        @Override
        public String toString() {
            return path.isEmpty() ? message : path + ": " + message;
        }
    }

    private final Map<String, Problem> errors;
    private final Map<String, Problem> warnings;
    private final Set<String> unreadablePaths;
    private final @Nullable Problems parent;
    private final Object step;

    public Problems() {
        this.errors = new LinkedHashMap<>();
        this.warnings = new LinkedHashMap<>();
        this.unreadablePaths = new HashSet<>();
        this.parent = null;
        this.step = "";
    }

    private Problems(Problems parent, Object step) {
        this.errors = parent.errors;
        this.warnings = parent.warnings;
        this.unreadablePaths = parent.unreadablePaths;
        this.parent = parent;
        this.step = step;
    }

    public Problems at(String field) {
        return new Problems(this, field);
    }

    public Problems at(int index) {
        return new Problems(this, index);
    }

    /** Checks each item of the list {@code field} under its own path. */
    public <T> void each(String field, List<T> items, BiConsumer<T, Problems> check) {
        for (int index = 0; index < items.size(); index++) {
            check.accept(items.get(index), at(field).at(index));
        }
    }

    public void error(String message) {
        if (!withinUnreadable()) {
            add(errors, message);
        }
    }

    /**
     * Reports a value that cannot be read. Later errors at or below this path are dropped, since they would only repeat
     * it.
     */
    public void unreadable(String message) {
        error(message);
        if (unreadablePaths.size() <= MAX_LISTED) {
            unreadablePaths.add(path());
        }
    }

    public void require(boolean holds, String field, String message) {
        if (!holds) {
            at(field).error(message);
        }
    }

    public void requireRange(String field, long value, long least, long most) {
        if (value < least || value > most) {
            String fault = value < 0 && least >= 0 ? "cannot be negative; it must be" : "must be";
            at(field).error("%s between %d and %d, but is %d".formatted(fault, least, most, value));
        }
    }

    public void requireNotNegative(String field, @Nullable Duration value) {
        require(value == null || !value.isNegative(), field, "cannot be negative");
    }

    public void warn(String message) {
        add(warnings, message);
    }

    /** Warns that a field has no effect, if it is set. */
    public void ignoredIf(boolean isSet, String field, String why) {
        if (isSet) {
            at(field).warn("has no effect: " + why);
        }
    }

    public List<String> errors() {
        return List.copyOf(errors.keySet());
    }

    public List<String> warnings() {
        return List.copyOf(warnings.keySet());
    }

    public List<Problem> errorsWithPaths() {
        return List.copyOf(errors.values());
    }

    public List<Problem> warningsWithPaths() {
        return List.copyOf(warnings.values());
    }

    /** Places a message at this path, without collecting it. */
    public Problem describe(String message) {
        List<Object> steps = new ArrayList<>();
        for (Problems view = this; view.parent != null; view = view.parent) {
            steps.addFirst(view.step);
        }
        return new Problem(List.copyOf(steps), path(), message);
    }

    /** The warnings as the API's {@code Warnings} field holds them: empty when there are none. */
    public String warningText() {
        return warnings.isEmpty() ? "" : listed(warnings.keySet(), "warning");
    }

    public String errorText() {
        return errors.isEmpty() ? "" : listed(errors.keySet(), "problem");
    }

    /** Throws a refusal that starts with {@code subject}, such as "invalid job", if there is any error. */
    public void refuseIfAny(String subject) {
        if (!errors.isEmpty()) {
            throw Refusal.invalid(subject + ": " + errorText());
        }
    }

    /** Users' text made safe for one line of a message or log: quoted, escaped and cut to length. */
    public static String quote(@Nullable Object value) {
        String text = String.valueOf(value);
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints().limit(MAX_QUOTE_LENGTH).forEach(point -> {
            if (Character.isISOControl(point)) {
                quoted.append("\\u%04x".formatted(point));
            } else {
                quoted.appendCodePoint(point);
            }
        });
        boolean cut = text.codePointCount(0, text.length()) > MAX_QUOTE_LENGTH;
        return quoted.append(cut ? "...\"" : "\"").toString();
    }

    private boolean withinUnreadable() {
        return !unreadablePaths.isEmpty()
                && (unreadablePaths.contains(path()) || (parent != null && parent.withinUnreadable()));
    }

    private void add(Map<String, Problem> list, String message) {
        if (list.size() < MAX_LISTED) {
            Problem problem = describe(message);
            list.putIfAbsent(problem.toString(), problem);
        }
    }

    private String path() {
        if (parent == null) {
            return "";
        }
        String above = parent.path();
        if (step instanceof String field) {
            boolean plain = field.length() <= MAX_QUOTE_LENGTH && field.chars().noneMatch(Character::isISOControl);
            return (above.isEmpty() ? "" : above + ".") + (plain ? field : quote(field));
        }
        return above + "[" + step + "]";
    }

    private static String listed(Set<String> lines, String noun) {
        String count = lines.size() == MAX_LISTED ? "the first " + MAX_LISTED : String.valueOf(lines.size());
        return count + " " + noun + (lines.size() == 1 ? "" : "s") + ":\n\n* " + String.join("\n* ", lines);
    }
}
