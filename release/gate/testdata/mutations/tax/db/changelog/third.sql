--liquibase formatted sql
--changeset ann:3
create table c (id int);
