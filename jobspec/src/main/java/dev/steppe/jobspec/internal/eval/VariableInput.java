package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.source.SourceSpan;
import java.util.Map;
import java.util.Set;

/** Values for a file's variables. If {@code mustBeDeclared}, one that the file does not declare is a mistake. */
public sealed interface VariableInput {
    boolean mustBeDeclared();

    /** Text from a command line or the environment: a string as it stands, unless the variable's type says otherwise. */
    record FromText(String origin, String name, String text, boolean mustBeDeclared, Runnable onUse)
            implements VariableInput {
        public FromText(String origin, String name, String text, boolean mustBeDeclared) {
            this(origin, name, text, mustBeDeclared, () -> {});
        }
    }

    /**
     * Makes up a value for each variable that still has none, so that the rest of the file can be read.
     *
     * @param text the value of a string
     * @param declared is filled with the names of all variables
     * @param unset is filled with the declarations of those that got such a value
     */
    record StandIns(String text, Set<String> declared, Map<String, SourceSpan> unset) implements VariableInput {
        @Override
        public boolean mustBeDeclared() {
            return false;
        }
    }

    /** The same values for a file that need not declare them. */
    default VariableInput optional() {
        return switch (this) {
            case FromText it -> new FromText(it.origin(), it.name(), it.text(), false);
            case FromFile it -> new FromFile(it.name(), it.text(), false);
            case StandIns it -> it;
        };
    }

    /** Assignments in HCL, or a JSON object. */
    record FromFile(String name, String text, boolean mustBeDeclared) implements VariableInput {}
}
