<?php

#[AllowDynamicProperties]
class stdClass {}
