"""A person for robot.py, who walks to and fro, stands about, and never steps into the robot."""
import math

RADIUS = 0.18
# Metres that a person keeps between their own middle and the robot's.
DISTANCE_KEPT = 0.7
# Radians off the straight way, in the order that they are tried.
SIDESTEPS = [0, 0.5, -0.5, 1, -1, 1.6, -1.6]
LONGEST_STAND = 2.0
# Seconds, beyond the time that the way should take, after which a person turns back.
GIVES_UP = 4.0


class Walker:
    def __init__(self, route, speed, random):
        self.ends, self.speed, self.random = list(route), speed, random
        self.x, self.y = route[0]
        self.turn_back()

    def turn_back(self):
        self.ends.reverse()
        self.standing = self.random.uniform(0, LONGEST_STAND)
        self.allowed = math.dist(self.ends[0], (self.x, self.y)) / self.speed + GIVES_UP

    def walk(self, seconds, robot):
        self.standing -= seconds
        if self.standing > 0:
            return
        self.allowed -= seconds
        here, (to_x, to_y) = (self.x, self.y), self.ends[0]
        if math.dist(here, (to_x, to_y)) < RADIUS or self.allowed < 0:
            return self.turn_back()
        least, stride = min(DISTANCE_KEPT, math.dist(here, robot)), self.speed * seconds
        for sidestep in SIDESTEPS:
            angle = math.atan2(to_y - self.y, to_x - self.x) + sidestep
            there = (self.x + stride * math.cos(angle), self.y + stride * math.sin(angle))
            if math.dist(there, robot) >= least:
                self.x, self.y = there
                return

    @property
    def circle(self):
        return [round(self.x, 3), round(self.y, 3), RADIUS]
