package stray;

import contracts.BizService;

@BizService
public class Stray {}
