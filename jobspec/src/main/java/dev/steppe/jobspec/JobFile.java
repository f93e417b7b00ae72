package dev.steppe.jobspec;

import dev.steppe.jobspec.internal.job.HclJobReader;
import dev.steppe.jobspec.internal.job.JsonJobReader;
import dev.steppe.jobspec.internal.mapping.SourceMap;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.jobspec.internal.syntax.HclDialect;
import dev.steppe.model.TextDecoder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import tools.jackson.databind.node.ObjectNode;

/** Reads a job file, in HCL or JSON, into the JSON that the API takes. Whether the job is valid is not checked. */
public final class JobFile {
    private static final int MAX_BYTES = 4 * HclLimits.SOURCE_CHARACTERS;

    private JobFile() {}

    /**
     * Returns the job itself, without a {@code {"Job": ...}} wrapper.
     *
     * @param name what error messages call the text
     * @throws JobFileException if the text has a mistake or is beyond the limits
     */
    public static ObjectNode parse(String name, String text, ParseOptions options) {
        try {
            return read(new SourceText(name, text), options, new SourceMap());
        } catch (HclError e) {
            throw new JobFileException(e.getMessage());
        }
    }

    /** The text of a job file or variable file, which is UTF-8 unless a byte order mark says UTF-16. */
    public static String text(Path file) {
        try (InputStream stream = Files.newInputStream(file)) {
            return text(file.toString(), stream);
        } catch (NoSuchFileException _) {
            throw new JobFileException("there is no file " + file);
        } catch (AccessDeniedException _) {
            throw new JobFileException("cannot read " + file + ": permission denied");
        } catch (IOException e) {
            throw new JobFileException("cannot read " + file + ": " + e.getMessage());
        }
    }

    /** The same for a stream, which is left open. */
    public static String text(String name, InputStream stream) throws IOException {
        byte[] bytes = stream.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new JobFileException(
                    name + " is larger than the limit of " + HclLimits.SOURCE_CHARACTERS + " characters");
        }
        try {
            return TextDecoder.decode(name, bytes);
        } catch (TextDecoder.InvalidTextException e) {
            throw new JobFileException(e.getMessage());
        }
    }

    static ObjectNode read(SourceText source, ParseOptions options, SourceMap map) {
        if (!source.looksLikeJson()) {
            return fromHcl(source, options.hcl1 ? HclDialect.HCL1 : HclDialect.HCL2, options, map);
        }
        return JsonJobReader.read(source)
                .map(job -> options.canonical ? JsonJobReader.canonical(job) : job)
                .orElseGet(() -> fromHcl(source, HclDialect.JSON, options, map));
    }

    private static ObjectNode fromHcl(SourceText source, HclDialect dialect, ParseOptions options, SourceMap map) {
        ObjectNode job = HclJobReader.read(
                source,
                dialect,
                options.inputs,
                options.onMisspelling,
                options.directory,
                options.checksTemplates,
                map);
        if (options.canonical) {
            HclJobReader.canonicalize(job);
        }
        return job;
    }
}
