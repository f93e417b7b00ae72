package dev.steppe.jobspec;

import dev.steppe.jobspec.internal.eval.VariableInput;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How to read a job file. Immutable. Of several values for one variable, the one added last counts. */
public final class ParseOptions {
    /** No variables, no access to files, and no defaults filled in. */
    public static final ParseOptions DEFAULT = new ParseOptions(List.of(), null, false, false, _ -> {}, false);

    private static final String ENVIRONMENT_PREFIX = "NOMAD_VAR_";

    final List<VariableInput> inputs;
    final @Nullable Path directory;
    final boolean canonical;
    final boolean hcl1;
    final Consumer<String> onMisspelling;
    final boolean checksTemplates;

    private ParseOptions(
            List<VariableInput> inputs,
            @Nullable Path directory,
            boolean canonical,
            boolean hcl1,
            Consumer<String> onMisspelling,
            boolean checksTemplates) {
        this.onMisspelling = onMisspelling;
        this.inputs = inputs;
        this.directory = directory;
        this.canonical = canonical;
        this.hcl1 = hcl1;
        this.checksTemplates = checksTemplates;
    }

    /** Lets functions read any file, with relative paths starting at {@code start}. Only for the user's own files. */
    public ParseOptions withFileAccess(Path start) {
        return new ParseOptions(inputs, start, canonical, hcl1, onMisspelling, checksTemplates);
    }

    /** Whether to fill in every default. */
    public ParseOptions withCanonicalForm(boolean wanted) {
        return new ParseOptions(inputs, directory, wanted, hcl1, onMisspelling, checksTemplates);
    }

    /** Whether strings are plain text, as in HCL1, rather than templates. */
    public ParseOptions withHcl1(boolean wanted) {
        return new ParseOptions(inputs, directory, canonical, wanted, onMisspelling, checksTemplates);
    }

    /** Also parses the text of each template, as validation will, to show a mistake at its line in the file. */
    public ParseOptions withTemplateCheck() {
        return new ParseOptions(inputs, directory, canonical, hcl1, onMisspelling, true);
    }

    /** Takes each {@code NOMAD_VAR_name} whose variable the job declares. */
    public ParseOptions withEnvironment(Map<String, String> environment) {
        return with(environment.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(ENVIRONMENT_PREFIX))
                .map(entry -> new VariableInput.FromText(
                        entry.getKey(),
                        entry.getKey().substring(ENVIRONMENT_PREFIX.length()),
                        entry.getValue(),
                        false)));
    }

    /** Sets a variable as {@code -var} does. The job must declare it. */
    public ParseOptions withVariable(String name, String value) {
        return with(Stream.of(new VariableInput.FromText("-var " + name, name, value, true)));
    }

    /** Sets a variable that is meant for several jobs, and calls {@code onUse} if this one declares it. */
    public ParseOptions withSharedVariable(String name, String value, Runnable onUse) {
        return with(Stream.of(new VariableInput.FromText("-var " + name, name, value, false, onUse)));
    }

    /** Sets variables from HCL or JSON text. If {@code strict}, the job must declare them all. */
    public ParseOptions withVariableFile(String name, String text, boolean strict) {
        return with(Stream.of(new VariableInput.FromFile(name, text, strict)));
    }

    /** Is told of each value that is passed over although its name is close to that of a variable without one. */
    public ParseOptions withMisspellingListener(Consumer<String> listener) {
        return new ParseOptions(inputs, directory, canonical, hcl1, listener, checksTemplates);
    }

    /** For one file of many, which need not declare the variables that it is given, nor be given all that it declares. */
    ParseOptions withStandIns(VariableInput.StandIns standIns) {
        List<VariableInput> all = Stream.concat(inputs.stream().map(VariableInput::optional), Stream.of(standIns))
                .toList();
        return new ParseOptions(all, directory, canonical, hcl1, onMisspelling, checksTemplates);
    }

    private ParseOptions with(Stream<VariableInput> more) {
        return new ParseOptions(
                Stream.concat(inputs.stream(), more).toList(),
                directory,
                canonical,
                hcl1,
                onMisspelling,
                checksTemplates);
    }
}
