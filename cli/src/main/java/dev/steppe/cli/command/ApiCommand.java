package dev.steppe.cli.command;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.CaCertificateLoader;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.cli.terminal.TerminalPrinter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that talks to a cluster. picocli fills in the annotated fields before {@link #execute}. */
public abstract class ApiCommand implements CliCommand {
    private static final int GENERAL = 100;

    @Option(names = "-json", order = GENERAL, description = "Print the result as JSON.")
    private boolean json;

    @Option(names = "-verbose", order = GENERAL + 1, description = "Show full IDs, exact times and more detail.")
    private boolean verbose;

    @Option(
            names = "-address",
            order = GENERAL + 2,
            description = "The gateway. Default: STEPPE_ADDR, NOMAD_ADDR or 127.0.0.1:4646.")
    private @Nullable String address;

    @Option(
            names = "-token",
            order = GENERAL + 3,
            description = "The access token. Default: STEPPE_TOKEN or NOMAD_TOKEN.")
    private @Nullable String token;

    @Option(names = "-namespace", order = GENERAL + 4, description = "Default: STEPPE_NAMESPACE or NOMAD_NAMESPACE.")
    private @Nullable String namespace;

    @Option(names = "-region", order = GENERAL + 5, description = "Default: STEPPE_REGION or NOMAD_REGION.")
    private @Nullable String region;

    @Option(names = "-no-color", order = GENERAL + 6, description = "Use no colour, even on a terminal.")
    private boolean noColour;

    @Option(names = "-force-color", order = GENERAL + 7, description = "Use colour, even in a pipe.")
    private boolean forceColour;

    @Option(
            names = {"-ca-cert", "-ca-path"},
            order = GENERAL + 8,
            paramLabel = "<path>",
            description =
                    "The gateway's CA, as a PEM file or a directory of them. Default: STEPPE_CACERT or NOMAD_CACERT.")
    private @Nullable String authorities;

    private final TemplateOption templateOption = new TemplateOption();

    /** Apart from the other options, because {@code alloc exec} has a {@code -t} of its own. */
    private static final class TemplateOption {
        @Option(
                names = "-t",
                order = GENERAL,
                paramLabel = "<template>",
                description = "Print the JSON through a Go template.")
        @Nullable
        String source;
    }

    /** The picocli mixin that adds {@code -t}. */
    public final Object templateOption() {
        return templateOption;
    }

    /** Whether the command prints a stream of bytes, and so has no one result to give to a template. */
    public boolean printsStream() {
        return takesRemoteCommand();
    }

    @Override
    public final int execute(Terminal terminal) throws IOException {
        OutputTemplate template = templateOption.source == null ? null : new OutputTemplate(templateOption.source);
        boolean structured = json || template != null;
        Optional<String> trusted = setting(authorities, terminal, "CACERT").or(() -> terminal.setting("CAPATH"));
        if (trusted.isPresent()) {
            SSLContext.setDefault(CaCertificateLoader.in(Path.of(trusted.get())));
        }
        ApiClient client = new ApiClient(
                setting(address, terminal, "ADDR").orElse("http://127.0.0.1:4646"),
                setting(token, terminal, "TOKEN").orElse(""),
                setting(namespace, terminal, "NAMESPACE").orElse(""),
                setting(region, terminal, "REGION").orElse(""));
        boolean colour = !noColour && (forceColour || terminal.wantsColour());
        TerminalPrinter printer = new TerminalPrinter(
                structured || reservesStdoutForTasks() ? terminal.err() : terminal.out(), colour, verbose);
        return run(new CommandContext(client, terminal, printer, structured, template));
    }

    protected abstract int run(CommandContext context) throws IOException;

    /** Whether the arguments end in another program's command line, whose options are not ours. */
    public boolean takesRemoteCommand() {
        return false;
    }

    /** Whether standard output carries a task's own output, so that all else must go to standard error. */
    protected boolean reservesStdoutForTasks() {
        return false;
    }

    private static Optional<String> setting(@Nullable String flag, Terminal terminal, String name) {
        return Optional.ofNullable(flag).or(() -> terminal.setting(name));
    }
}
