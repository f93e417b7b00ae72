package dev.steppe.agent.hooks.artifact;

import dev.steppe.model.Problems;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/** Copies the objects below an S3 source's key into a task, as a directory. */
final class S3PrefixCopier {
    private S3PrefixCopier() {}

    /** Returns false, having done nothing, if the key is no prefix or the keys may only read objects. */
    static boolean copy(S3Client store, Path staging, ArtifactSizeLimiter limiter, ArtifactEntryWriter destination)
            throws IOException, InterruptedException {
        String prefix = store.key().isEmpty() || store.key().endsWith("/") ? store.key() : store.key() + "/";
        boolean onlyPrefix = prefix.equals(store.key());
        S3Client.Page page;
        try {
            page = store.list(prefix, "");
        } catch (IOException e) {
            if (onlyPrefix) {
                throw e;
            }
            return false;
        }
        if (page.keys().isEmpty() && !onlyPrefix) {
            return false;
        }
        List<String> names = new ArrayList<>();
        for (; ; page = store.list(prefix, page.next())) {
            for (String key : page.keys()) {
                limiter.addEntry();
                // Consoles make an empty object whose key ends with a slash, to show a folder.
                if (key.startsWith(prefix) && !key.endsWith("/")) {
                    try (InputStream in = store.open(key);
                            OutputStream out = Files.newOutputStream(staging.resolve("object-" + names.size()))) {
                        limiter.copy(in, out);
                    }
                    names.add(key.substring(prefix.length()));
                }
            }
            if (page.next().isEmpty()) {
                break;
            }
            limiter.addEntry();
        }
        if (names.isEmpty()) {
            throw new IOException("the bucket has no object under " + Problems.quote(prefix));
        }
        for (int i = 0; i < names.size(); i++) {
            try (InputStream content =
                    Files.newInputStream(staging.resolve("object-" + i), StandardOpenOption.DELETE_ON_CLOSE)) {
                destination.file(names.get(i), ArtifactEntryWriter.Attributes.NONE, content);
            }
        }
        destination.finish();
        return true;
    }
}
