package dev.steppe.agent.api.files;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;

/** A directory entry, as the file routes return it. In a listing it has no {@code contentType}. */
record FileInfo(
        String name,
        @JsonProperty("IsDir") boolean directory,
        long size,
        String fileMode,
        Instant modTime,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) String contentType) {
    static FileInfo of(String name, PosixFileAttributes file, String contentType) {
        String kind = file.isDirectory() ? "d" : file.isSymbolicLink() ? "L" : file.isRegularFile() ? "-" : "?";
        String mode = kind + PosixFilePermissions.toString(file.permissions());
        return new FileInfo(
                name,
                file.isDirectory(),
                file.size(),
                mode,
                file.lastModifiedTime().toInstant(),
                contentType);
    }
}
