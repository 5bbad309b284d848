<?php

#[AllowDynamicProperties]
final class __PHP_Incomplete_Class {}
