package dev.steppe.model.job;

import java.util.List;

/** What the console and {@code job status} show about a job. */
public record JobUi(String description, List<Link> links) {
    public record Link(String label, String url) {}
}
