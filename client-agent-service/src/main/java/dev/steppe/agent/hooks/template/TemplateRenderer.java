package dev.steppe.agent.hooks.template;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.hooks.vault.TaskSecrets;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.gotemplate.TemplateRenderBudget;
import dev.steppe.gotemplate.sprig.SprigFunctions;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Template;
import dev.steppe.model.protocol.TemplateDialect;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Renders templates with all that a task may see: its environment, its files, variables, secrets and the catalogue. */
record TemplateRenderer(
        TaskEnvironment environment,
        TaskEnvironment hostEnvironment,
        TaskDirectory directory,
        String namespace,
        TemplateDestinations destinations,
        @Nullable TaskSecrets vault) {

    /**
     * Returns null if the template read a value that is missing or not yet fetched. Errors are then ignored, since the
     * absent value may be their only cause. If the template was {@code renderedBefore}, a file that is gone counts as
     * missing too.
     */
    @Nullable
    String render(Template template, String source, TemplateRenderDependencies inputs, boolean renderedBefore) {
        FunctionRegistry functions = functions(inputs, renderedBefore);
        if (vault != null && source.contains("VAULT_TOKEN")) {
            NodeTemplateFunctions.addTo(functions, environment.with(inputs.readVaultVariables(vault)));
        }
        GoTemplate parsed = GoTemplate.parse(source, template.leftDelim(), template.rightDelim(), functions);
        try {
            String text = parsed.render(template.errMissingKey());
            return isComplete(inputs) ? text : null;
        } catch (TemplateException e) {
            if (isComplete(inputs)) {
                throw new TemplateException(inputs.redact(String.valueOf(e.getMessage())));
            }
            return null;
        }
    }

    /** Reads a file that the job names, and says where it was looked for if it is not there. */
    String readInput(String path) throws IOException {
        if (changeStamp(path).isEmpty() && locate(path).isPresent()) {
            throw new IOException(
                    Problems.quote(path) + " does not exist in the task's directory. A template reads no file "
                            + "of the host; fetch it with an artifact, or put it in the job with data = file(\"...\")");
        }
        return read(path);
    }

    String changeStamp(String path) {
        return locate(path)
                .map(new ConfinedTaskFileAccess(directory)::changeStamp)
                .orElse("");
    }

    private Optional<Path> locate(String path) {
        return TemplateDestinations.locate(directory, hostEnvironment.interpolate(path));
    }

    String read(String path) throws IOException {
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory);
                InputStream in = files.open(files.locate(hostEnvironment.interpolate(path)))) {
            byte[] bytes = in.readNBytes(TemplateRenderBudget.MAX_TEXT_LENGTH + 1);
            if (bytes.length > TemplateRenderBudget.MAX_TEXT_LENGTH) {
                throw new IOException(
                        Problems.quote(path) + " is longer than " + TemplateRenderBudget.MAX_TEXT_LENGTH + " bytes");
            }
            return LosslessUtf8Codec.decode(bytes);
        }
    }

    /** The destination path is valid, but writing to it failed, as on a full file system. */
    static final class WriteFailedException extends IOException {
        private static final long serialVersionUID = 1;

        WriteFailedException(IOException cause) {
            super(cause.getMessage(), cause);
        }
    }

    void write(Template template, String text) throws IOException {
        ConfinedTaskFileAccess.Access access = new ConfinedTaskFileAccess.Access(
                Integer.parseInt(template.perms(), 8),
                requireNonNullElse(template.uid(), -1),
                requireNonNullElse(template.gid(), -1));
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory)) {
            Path file = files.locate(hostEnvironment.interpolate(template.destPath()));
            if (destinations.isMountedAlone(file) && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                try {
                    files.overwrite(file, LosslessUtf8Codec.encode(text));
                    return;
                } catch (AccessDeniedException _) {
                    // An agent that is not root cannot write to a read-only file, so the mount stays behind until a
                    // restart.
                } catch (IOException e) {
                    throw new WriteFailedException(e);
                }
            }
            files.write(file, access, out -> {
                try {
                    out.write(LosslessUtf8Codec.encode(text));
                } catch (IOException e) {
                    throw new WriteFailedException(e);
                }
            });
        }
    }

    private static boolean isComplete(TemplateRenderDependencies inputs) {
        return inputs.allAnswered() && inputs.missing().isEmpty();
    }

    FunctionRegistry functions(TemplateRenderDependencies inputs, boolean renderedBefore) {
        FunctionRegistry functions = FunctionRegistry.standard(new TemplateDialect());
        SprigFunctions.addTo(functions);
        new VariableTemplateFunctions(inputs, namespace).addTo(functions);
        new KeyTemplateFunctions(inputs).addTo(functions);
        new CatalogTemplateFunctions(inputs).addTo(functions);
        new VaultTemplateFunctions(inputs, vault).addTo(functions);
        NodeTemplateFunctions.addTo(functions, environment);
        functions.add("file", 1, args -> file(args, inputs, renderedBefore));
        return functions;
    }

    private String file(FunctionArguments args, TemplateRenderDependencies inputs, boolean renderedBefore) {
        String path = args.text(0);
        args.budget().chargeShare(10_000);
        inputs.watchFile(path, this);
        try {
            String content = readInput(path);
            inputs.noteContent(path, content);
            return content;
        } catch (IOException e) {
            if (!renderedBefore && locate(path).filter(destinations::contains).isEmpty()) {
                throw args.error(String.valueOf(e.getMessage()));
            }
            inputs.markMissing("file " + Problems.quote(path));
            return "";
        }
    }
}
