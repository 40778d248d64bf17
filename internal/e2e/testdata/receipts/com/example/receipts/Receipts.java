package com.example.receipts;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.env.EnvironmentPostProcessor;
import org.springframework.boot.system.ApplicationHome;
import org.springframework.core.env.ConfigurableEnvironment;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Leaves a file beside the application's jar at each start, as an application with uploads does.
 */
public final class Receipts implements EnvironmentPostProcessor {
    @Override
    public void postProcessEnvironment(
            ConfigurableEnvironment environment, SpringApplication application) {
        try (InputStream resource = Receipts.class.getResourceAsStream("/receipts-version.txt")) {
            String version = new String(resource.readAllBytes(), StandardCharsets.UTF_8);
            if (version.endsWith("broken")) {
                throw new IllegalStateException("receipts " + version + " cannot start");
            }
            Path home =
                    new ApplicationHome(application.getMainApplicationClass()).getDir().toPath();
            Path uploads = Files.createDirectories(home.resolve("uploads"));
            Files.writeString(uploads.resolve(version), Path.of("").toAbsolutePath().toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
