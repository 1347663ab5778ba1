(** A normal form for expressions, which has the same value: flat, sorted sums and products.

    It decides the routine steps between a user's formula and what the network computes.
    With [expand], it also multiplies products out, and splits exp, sin and cos of sums. *)

From Coq Require Import QArith Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Written Fractions Softmeans Expressions.
Import ListNotations.
Open Scope R_scope.

Definition zero := number 0.
Definition one := number 1.

(** * Sums *)

Definition addends := list (expr * Q).

Fixpoint terms (e : expr) : addends :=
  match e with
  | Bin (Plus w) a rest => (a, w) :: terms rest
  | Leaf (Num q) => if is_zero q then [] else [(one, Qred q)]
  | _ => [(e, 1%Q)]
  end.

Definition chained (l : addends) : expr := fold_right (fun a => Bin (Plus (snd a)) (fst a)) zero l.

Definition sum_of (l : addends) : expr :=
  match l with [(a, w)] => if is_one w then a else chained l | _ => chained l end.

Fixpoint insert_term (a : expr) (w : Q) (l : addends) : addends :=
  match l with
  | [] => [(a, w)]
  | (b, u) :: rest =>
      if identical a b then if is_zero (qadd w u) then rest else (b, qadd w u) :: rest
      else if before a b then (a, w) :: l else (b, u) :: insert_term a w rest
  end.

(** w a + b. *)
Definition combined (w : Q) (a b : expr) : expr :=
  if is_zero w then b
  else sum_of (fold_right (fun x => insert_term (fst x) (qmul w (snd x))) (terms b) (terms a)).

Definition scaled (w : Q) (a : expr) : expr := combined w a zero.

(** The linear extension of [f] to a sum. *)
Definition linearly (f : expr -> expr) (e : expr) : expr :=
  fold_right (fun x => combined (snd x) (f (fst x))) zero (terms e).

(** * Products *)

Definition powers := list (expr * Z).

Fixpoint factors (e : expr) : powers :=
  match e with
  | Bin (Times k) a rest => (a, k) :: factors rest
  | _ => if identical e one then [] else [(e, 1%Z)]
  end.

Definition multiplied (l : powers) : expr :=
  fold_right (fun a => Bin (Times (snd a)) (fst a)) one l.

Definition product_of (l : powers) : expr :=
  match l with [(a, k)] => if Z.eqb k 1 then a else multiplied l | _ => multiplied l end.

(** A rational factor, and the rest. A sum among the rest starts with the weight 1. *)
Definition factored (e : expr) : Q * powers :=
  match terms e with
  | [] => (0%Q, [])
  | [(a, w)] => (w, factors a)
  | (_, w) :: _ => if is_zero w then (1%Q, [(e, 1%Z)]) else (w, [(scaled (/ w) e, 1%Z)])
  end.

Definition raised (e : expr) (k : Z) : expr :=
  if Z.eqb k 0 then one else
  scaled (qpower (fst (factored e)) k)
    (product_of (map (fun a => (fst a, snd a * k)%Z) (snd (factored e)))).

(** * Maxima *)

Fixpoint insert_choice (a e : expr) : expr :=
  match e with
  | Bin Max b rest =>
      if identical a b then e else if before a b then Bin Max a e
        else Bin Max b (insert_choice a rest)
  | _ => if identical a e then e else if before a e then Bin Max a e else Bin Max e a
  end.

Fixpoint larger (a b : expr) : expr :=
  match a with Bin Max x rest => insert_choice x (larger rest b) | _ => insert_choice a b end.

Definition negated := scaled (-1).

(** * Reductions *)

Definition running_part (wanted : bool) (e : expr) : expr :=
  sum_of (filter (fun x => eqb (reads_running (fst x)) wanted) (terms e)).

Definition running_factor (wanted : bool) (e : expr) : expr :=
  product_of (filter (fun x => eqb (reads_running (fst x)) wanted) (factors e)).

Definition greatest (e : expr) : expr :=
  if reads_running e then combined 1 (running_part false e) (Over Greatest (running_part true e))
  else e.

Definition at_running (moved : bool) (e : expr) : expr :=
  if moved && reads_own e then Running e else e.

Section Normalising.
  (** Only what is known not to vanish is cancelled. *)
  Variables (nonzero : list expr) (expand : bool).

  Fixpoint insert_factor (a : expr) (k : Z) (l : powers) : powers :=
    match l with
    | [] => [(a, k)]
    | (b, m) :: rest =>
        if identical a b then
          if Z.eqb (k + m) 0 then if existsb (identical a) nonzero then rest else (a, k) :: l
          else (b, k + m)%Z :: rest
        else if before a b then (a, k) :: l else (b, m) :: insert_factor a k rest
    end.

  Definition collected (a b : expr) : expr :=
    let x := factored a in let y := factored b in
    scaled (qmul (fst x) (fst y))
      (product_of (fold_right (fun f => insert_factor (fst f) (snd f)) (snd y) (snd x))).

  Definition multiply (a b : expr) : expr :=
    if expand then linearly (fun x => linearly (collected x) b) a else collected a b.

  Definition whole_power (a : expr) (k : Z) : expr :=
    if expand && Z.leb 0 k then Nat.iter (Z.to_nat k) (multiply a) one else raised a k.

  Definition averaged (score a : expr) : expr :=
    linearly (fun x => if reads_running x then
      collected (running_factor false x)
        (Softmean (running_part true score) (running_factor true x))
      else x) a.

  Definition split_exp (l : addends) : expr :=
    fold_right (fun x => multiply (Un Exp (scaled (snd x) (fst x)))) one l.

  (** The cosine and the sine of a sum. *)
  Fixpoint split_wave (l : addends) : expr * expr :=
    match l with
    | [] => (one, zero)
    | (a, w) :: rest =>
        let c := Un Cos (scaled w a) in let s := Un Sin (scaled w a) in let r := split_wave rest in
        (combined (-1) (multiply s (snd r)) (multiply c (fst r)),
         combined 1 (multiply s (fst r)) (multiply c (snd r)))
    end.

  Definition normal1 (f : unary) (a : expr) : expr :=
    match f with
    | Neg => negated a
    | Pow k => whole_power a (Z.of_nat k)
    | Power k => whole_power a k
    | Abs => larger a (negated a)
    | Sqrt => Bin Root a (scaled (1 # 2) one)
    | Kept => a
    | Exp => if expand then split_exp (terms a) else Un Exp a
    | Cos => if expand then fst (split_wave (terms a)) else Un Cos a
    | Sin => if expand then snd (split_wave (terms a)) else Un Sin a
    | _ => Un f a
    end.

  Definition normal2 (f : binary) (a b : expr) : expr :=
    match f with
    | Add => combined 1 a b
    | Sub => combined (-1) b a
    | Plus w => combined w a b
    | Mul => multiply a b
    | Div => multiply a (raised b (-1))
    | Times k => multiply (whole_power a k) b
    | Max => larger a b
    | Min => negated (larger (negated a) (negated b))
    | Root | Squeezed _ => Bin f a b
    | Raise => normal1 Exp (multiply b (Un Ln a))
    end.

  Definition normal_reduction (n : nat) (r : reduction) (a : expr) : expr :=
    match r with
    | Total => scaled (Z.of_nat n # 1) (averaged zero a)
    | Mean => averaged zero a
    | Greatest => greatest a
    | Least => negated (greatest (negated a))
    end.

  Definition is_kept (f : unary) : bool := match f with Kept => true | _ => false end.

  (** If [moved], it is the normal form of [Running e]. *)
  Fixpoint normal (n : nat) (moved : bool) (e : expr) : expr :=
    match e with
    | Leaf _ => sum_of (terms (at_running moved e))
    | Un f a => if expand && is_kept f then at_running moved e else normal1 f (normal n moved a)
    | Bin f a b => normal2 f (normal n moved a) (normal n moved b)
    | Running a => normal n true a
    | Over r a => at_running moved (normal_reduction n r (normal n false a))
    | Softmean s a => at_running moved (averaged (normal n false s) (normal n false a))
    end.
End Normalising.
