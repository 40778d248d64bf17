package com.acme;

import com.fasterxml.jackson.databind.ObjectMapper;

import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Exits with 0 if it starts, logs, reads JSON, and gets the answers that its arguments name. */
@SpringBootApplication
@EnableScheduling
@RestController
public class Main {

    @Value("${acme.greeting:none}")
    private String greeting;

    @GetMapping("/ping")
    Map<String, String> ping() {
        return Map.of("greeting", greeting);
    }

    /** Each argument is PATH=>TEXT. */
    public static void main(String[] args) {
        int status = 0;
        try {
            ApplicationContext context = SpringApplication.run(Main.class);
            context.getBean(ObjectMapper.class).readTree("{\"amounts\": [1, 2.5]}");
            if (!LoggerFactory.getLogger(Main.class).isErrorEnabled()) {
                throw new IllegalStateException("nothing is logged");
            }
            String port = context.getEnvironment().getProperty("local.server.port");
            for (String arg : args) {
                String[] parts = arg.split("=>");
                expect("http://127.0.0.1:" + port + parts[0], parts[1]);
            }
        } catch (Throwable e) {
            e.printStackTrace();
            status = 1;
        }
        Runtime.getRuntime().exit(status);
    }

    private static void expect(String url, String text) throws Exception {
        try (InputStream in = URI.create(url).toURL().openStream()) {
            String body = new String(in.readAllBytes(), StandardCharsets.UTF_8);
            if (!body.contains(text)) {
                throw new IllegalStateException(url + " gives " + body);
            }
        }
    }
}
