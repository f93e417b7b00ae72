package dev.steppe.model.catalog;

import java.util.List;

/** A service, with every tag that any of its instances has. */
public record ServiceSummary(String serviceName, List<String> tags) {}
