(** The third kind of fact: a linear form over the neurons is [near] an expression.

    Here are its rules for inputs, sums, maxima, squares and attention heads. Each checks
    that some neurons read what they should, and adds up the errors. *)

From Coq Require Import QArith Reals List Lra Lia Bool FMapPositive Program.Tactics.
From Lemmaformer Require Import Model Written Fractions LinearForms Softmeans Expressions Algebra.
From Lemmaformer Require Import Programs Enclosures Ranges Execution.
Import ListNotations.
Open Scope R_scope.
#[local] Obligation Tactic := cbv beta zeta.

Definition wiring := PositiveMap.t neuron.

Definition activity_of (B : region) (D : wiring) (X : mat) (v : activity) : Prop :=
  in_region B X /\ (forall t, v t 1%positive = 1) /\
  forall m u t, PositiveMap.find m D = Some u -> v t m = output (token_count B) X v u t.

(** [kept] has the ranges of the part's own neurons, from which carriers get theirs. *)
Record estimate := Estimate { computed : form; target : expr; error : Q; kept : ranges }.

Definition is_near (B : region) (D : wiring) (e : estimate) : Prop :=
  forall X v t, activity_of B D X v -> (t < token_count B)%nat ->
  close (value (v t) (computed e)) (eval (token_count B) X (target e) t t) (Q2R (error e)) /\
  respects (v t) (kept e).

Notation near B D := (fact (is_near B D)).

Definition estimated (f : form) (e : expr) (err : Q) (l : ranges) :=
  Estimate f e (round_up 24 err) l.

Lemma close_rounded x y e : close x y (Q2R e) -> close x y (Q2R (round_up 24 e)).
Proof. pose proof (round_up_ge 24 e). unfold close. lra. Qed.

(** Neuron m is the positive part of f. *)
Definition reads (D : wiring) (m : positive) (f : form) : bool :=
  match PositiveMap.find m D with Some (Relu g) => same_form g f | _ => false end.

Definition rectifies (D : wiring) (v : positive -> R) : Prop :=
  v 1%positive = 1 /\ forall m f, reads D m f = true -> v m = Rmax (value v f) 0.

Lemma activity_rectifies B D X v t : activity_of B D X v -> rectifies D (v t).
Proof.
  intros (_ & One & V). split; [apply One|]. intros m f. unfold reads.
  destruct PositiveMap.find as [[|g|]|] eqn:E; try discriminate. intros S.
  now rewrite (V _ _ t E), <- (same_form_value _ _ _ S).
Qed.

(** * Parabolas by folding

    With t = min (a, h - a), the parabola a (h - a) is (h/2) t + t (h/2 - t). A fold is
    two neurons that give t. After the last fold, what is left is replaced by its middle. *)

Definition folds := list (positive * positive).

Definition folded (pair : positive * positive) : form :=
  add (alone (fst pair)) (scale (-2) (alone (snd pair))).
Definition passed_on (a : form) (l : folds) : form := match l with [] => a | p :: _ =>
  alone (fst p) end.

Fixpoint parabola (h : Q) (l : folds) : form :=
  match l with
  | [] => constant (qmul (h * h) (1 # 8))
  | p :: rest => add (scale (qhalf h) (passed_on (folded p) rest)) (parabola (qhalf h) rest)
  end.

Fixpoint parabola_error (h : Q) (l : folds) : Q :=
  match l with [] => qmul (h * h) (1 # 8) | _ :: rest => parabola_error (qhalf h) rest end.

Fixpoint folding (D : wiring) (a : form) (h : Q) (l : folds) : bool :=
  match l with
  | [] => true
  | p :: rest => reads D (fst p) a && reads D (snd p) (subtract a (constant (qhalf h)))
                 && folding D (folded p) (qhalf h) rest
  end.

(** Whatever comes in, the neurons after the first fold have these ranges. *)
Fixpoint fold_ranges (h : Q) (l : folds) : ranges :=
  match l with
  | _ :: (p :: _) as rest =>
      (fst p, Span 0 (qhalf h)) :: (snd p, Span 0 (qhalf (qhalf h))) :: fold_ranges (qhalf h) rest
  | _ => []
  end.

Lemma folding_ranges D v l : rectifies D v -> forall a h,
  folding D a h l = true -> 0 <= Q2R h -> respects v (fold_ranges h l).
Proof.
  intros [One V]. induction l as [|p [|q rest] IH]; intros a h F H; try apply Forall_nil.
  apply andb_prop in F as [[W%V U%V]%andb_prop F]. specialize (IH _ _ F ltac:(to_reals; lra)).
  apply andb_prop in F as [[W'%V U'%V]%andb_prop _]. revert U W' U'. unfold folded. to_reals.
  rewrite One.
  intros U W' U'. assert (T : v (fst p) + -2 * v (snd p) <= Q2R h / 2)
    by (clear - W U H; by_cases; lra).
  do 2 (constructor; [unfold within; cbn [fst snd low high]; to_reals; clear - W' U' T H;
    by_cases; lra|]).
  exact IH.
Qed.

Lemma folding_parabola D v d l : rectifies D v -> forall f h a,
  folding D f h l = true -> 0 <= a <= Q2R h -> close (value v f) a d ->
  close (value v (passed_on f l)) a d /\
  close (value v (parabola h l)) (a * (Q2R h - a)) (Q2R (parabola_error h l) + Q2R h * d).
Proof.
  intros [One V]. unfold close.
  induction l as [|p rest IH]; intros f h a F A C;
    cbn [parabola parabola_error passed_on]; to_reals.
  - replace (Q2R (1 # 8)) with (/ 8) by (unfold Q2R; simpl; lra). rewrite One.
    pose proof (Rle_0_sqr (a - Q2R h / 2)). unfold Rsqr in *. split; [exact C|nra].
  - apply andb_prop in F as [[W%V U%V]%andb_prop F]. revert U. to_reals. rewrite One. intros U.
    destruct (IH _ _ (Rmin a (Q2R h - a)) F) as [I J];
      [unfold folded; to_reals; rewrite ?W, ?U; clear - A C; by_cases; lra..|].
    split; [rewrite W; clear - A C; by_cases; lra|]. revert J. to_reals. intros J.
    set (t := Rmin a (Q2R h - a)) in *.
    replace (a * (Q2R h - a)) with (Q2R h / 2 * t + t * (Q2R h / 2 - t))
      by (unfold t; clear; by_cases; field).
    clearbody t. clear - I J A. nra.
Qed.

(** * What heads read *)

Definition vanishes (p : form * form) : bool := same_form (fst p) [] || same_form (snd p) [].

(** The same queries and keys in the same order, apart from those that add nothing. *)
Fixpoint same_scores (a b : list (form * form)) : bool :=
  match a, b with
  | p :: a', q :: b' => same_form (fst p) (fst q) && same_form (snd p) (snd q) && same_scores a' b'
  | _, [] => forallb vanishes a
  | [], _ :: _ => false
  end.

Lemma same_scores_score v t k a : forall b, same_scores a b = true -> score v a t k = score v b t k.
Proof.
  assert (Z : forall a, forallb vanishes a = true -> score v a t k = 0).
  { clear a. unfold score. induction a as [|p a IH]; [reflexivity|]. cbn [Sum_over].
    intros [[E|E]%orb_prop ->%IH]%andb_prop; rewrite (same_form_value _ _ _ E); simpl; lra. }
  induction a as [|p a IH]; intros [|q b]; try discriminate; try apply Z.
  intros [[Q K]%andb_prop E%IH]%andb_prop. unfold score in *. cbn [Sum_over].
  now rewrite E, (same_form_value _ _ _ Q), (same_form_value _ _ _ K).
Qed.

Definition attends (D : wiring) (m : positive) (f : form) (scores : list (form * form)) : bool :=
  match PositiveMap.find m D with
  | Some (Attend g l) => same_form g f && same_scores l scores
  | _ => false
  end.

Lemma attends_value B D X v t m f scores : activity_of B D X v -> attends D m f scores = true ->
  v t m = softmean (token_count B) (score v scores t) (fun k => value (v k) f).
Proof.
  intros (_ & _ & V). unfold attends.
  destruct PositiveMap.find as [[| |g l]|] eqn:E; try discriminate.
  intros [F S]%andb_prop. rewrite (V _ _ t E).
  apply softmean_ext; intros k _; [now apply same_scores_score|now apply same_form_value].
Qed.

(** An estimate, and the range of its target. *)
Definition is_bounded B D (d : estimate * span) : Prop :=
  forall X v t, activity_of B D X v -> (t < token_count B)%nat ->
  let y := eval (token_count B) X (target (fst d)) t t in
  close (value (v t) (computed (fst d))) y (Q2R (error (fst d))) /\ within (snd d) y.

Notation bounded B D := (fact (is_bounded B D)).
Notation form_of p := (computed (fst (data p))).
Notation target_of p := (target (fst (data p))).
Notation error_of p := (error (fst (data p))).
Notation range_of p := (snd (data p)).
Notation reach p := (widen (range_of p) (error_of p)).

Ltac open_estimate := cbn [estimated computed target error kept]; evaluate.

Section Rules.
  Variables (B : region) (D : wiring).
  Notation n := (token_count B).

  Definition is_given (m : positive) (e : expr) : bool :=
    match PositiveMap.find m D with Some (Given l) => identical (Leaf l) e | _ => false end.

  Program Definition near_input (m : positive) (r : ranged B) : near B D :=
    Fact (Estimate (alone m) (subject r) 0 [(m, object r)]) (passed r && is_given m (subject r)) _.
  Next Obligation.
    intros m r [P G]%andb_prop X v t (R & _ & V) T. pose proof (sound r P X t t R T T) as W.
    unfold is_given in G. destruct PositiveMap.find as [[l| |]|] eqn:E; try discriminate.
    apply identical_eq in G. open_estimate. cbv beta in W. rewrite <- G in *. apply (V _ _ t) in E.
    unfold close. to_reals. cbn [output eval] in *. split; [lra|]. constructor; [|constructor].
    cbn [fst snd]. now rewrite E.
  Qed.

  Program Definition near_number (c : Q) : near B D :=
    Fact (Estimate (constant c) (number c) 0 []) true _.
  Next Obligation.
    intros c _ X v t (_ & One & _) _. open_estimate. unfold close. to_reals. rewrite One.
    split; [lra|constructor].
  Qed.

  (** What the network leaves out, such as the rounding of an irrational constant. *)
  Program Definition near_nothing (r : ranged B) : near B D :=
    Fact (estimated [] (subject r) (size (object r)) []) (passed r) _.
  Next Obligation.
    intros r P X v t (R & _) T. pose proof (within_size _ _ (sound r P X t t R T T)) as W.
    open_estimate. split; [apply close_rounded|constructor]. unfold close. cbn [value]. lra.
  Qed.

  Program Definition near_plus (w : Q) (p q : near B D) : near B D :=
    Fact (estimated (add (scale w (computed (data p))) (computed (data q)))
            (Bin (Plus w) (target (data p)) (target (data q)))
            (qadd (qabs w * error (data p)) (error (data q))) []) (passed p && passed q) _.
  Next Obligation.
    intros w p q [P Q]%andb_prop X v t V T.
    destruct (sound p P X v t V T) as [Cp%(close_scaled (Q2R w)) _],
      (sound q Q X v t V T) as [Cq _].
    open_estimate. split; [apply close_rounded|constructor]. unfold close in *. to_reals. lra.
  Qed.

  Program Definition near_equal (e : equal B) (p : near B D) : near B D :=
    Fact (Estimate (computed (data p)) (subject e) (error (data p)) [])
      (passed e && passed p && identical (object e) (target (data p))) _.
  Next Obligation.
    intros e p [[E P]%andb_prop I%identical_eq]%andb_prop X v t V T. open_estimate.
    split; [|constructor]. rewrite (sound e E X t t (proj1 V) T T), I. now apply (sound p P).
  Qed.

  Program Definition with_range (p : near B D) (r : ranged B) : bounded B D :=
    Fact (data p, object r) (passed p && passed r && identical (subject r) (target (data p))) _.
  Next Obligation.
    intros p r [[P R]%andb_prop I%identical_eq]%andb_prop X v t V T. cbn [fst snd].
    split; [now apply (sound p P)|]. rewrite <- I. exact (sound r R X t t (proj1 V) T T).
  Qed.

  (** max (a, b) = b + max (a - b, 0). *)
  Program Definition near_max (m : positive) (a b : bounded B D) : near B D :=
    Fact (Estimate (add (form_of b) (alone m)) (Bin Max (target_of a) (target_of b))
            (qmax (error_of a) (error_of b))
              [(m, Span 0 (qmax 0 (qsub (high (reach a)) (low (reach b)))))])
      (passed a && passed b && reads D m (subtract (form_of a) (form_of b))) _.
  Next Obligation.
    intros m a b [[Pa Pb]%andb_prop M]%andb_prop X v t V T.
    destruct (sound a Pa X v t V T) as [Ca Wa], (sound b Pb X v t V T) as [Cb Wb].
    apply (activity_rectifies _ _ _ _ t V) in M. rewrite value_subtract in M. open_estimate.
    split; [|constructor; [|constructor]]; unfold close, within in *; cbn [fst snd low high widen];
      to_reals; rewrite M; clear M; by_cases; lra.
  Qed.

  (** y^2 = r^2 - a (2r - a), where a = y + r. The range of y may pass r by a little. *)
  Program Definition near_square (r : Q) (l : folds) (a : bounded B D) : near B D :=
    let h := qadd r r in let over := qmax 0 (qsub (size (range_of a)) r) in
    Fact (estimated (subtract (constant (qmul r r)) (parabola h l)) (Un (Power 2) (target_of a))
            (qadd (parabola_error h l + h * (error_of a + over)) (over * (h + over)))
              (fold_ranges h l))
      (passed a && Qle_bool 0 r && folding D (add (form_of a) (constant r)) h l) _.
  Next Obligation.
    intros r l a [[P R]%andb_prop F]%andb_prop X v t V T. apply at_most in R.
    rewrite Q2R_whole in R.
    destruct (sound a P X v t V T) as [C W%within_size]. apply (activity_rectifies _ _ _ _ t) in V.
    open_estimate. split; [apply close_rounded|apply (folding_ranges _ _ _ V _ _ F); to_reals; lra].
    set (y := eval _ _ _ _ _) in *. set (over := qmax 0 _).
    assert (exists z, - Q2R r <= z <= Q2R r /\ - Q2R over <= z - y <= Q2R over) as (z & Z & O).
    { exists (Rmin (Rmax y (- Q2R r)) (Q2R r)). unfold over. to_reals. clear - W R. by_cases; lra. }
    clearbody over y. unfold close in C.
    destruct (folding_parabola _ _ (Q2R (error_of a) + Q2R over) _ V _ _ (z + Q2R r) F) as [_ J];
      [unfold close; to_reals; rewrite ?(proj1 V); lra..|].
    assert (S : - (2 * Q2R r + Q2R over) <= z + y <= 2 * Q2R r + Q2R over) by lra.
    pose proof (product_size _ _ _ _ O S). revert J. unfold close. to_reals. rewrite (proj1 V). lra.
  Qed.

  (** * Heads. Their errors do not depend on the number of tokens, but for a logarithm. *)

  Definition pairs := list (bounded B D * bounded B D).

  Definition pairs_forms (l : pairs) := map (fun p => (form_of (fst p), form_of (snd p))) l.
  Definition pairs_passed (l : pairs) := forallb (fun p => passed (fst p) && passed (snd p)) l.

  Definition pairs_score (l : pairs) : expr :=
    fold_right (fun p => Bin Add
      (Bin Mul (target_of (fst p)) (Running (target_of (snd p))))) zero l.

  Definition pairs_error (l : pairs) : Q :=
    fold_right (fun p => qadd ((size (range_of (fst p)) + error_of (fst p)) * error_of (snd p)
                               + error_of (fst p) * size (range_of (snd p)))) 0%Q l.

  Definition own_only (l : pairs) := forallb (fun p => negb (reads_running (target_of (fst p)))) l.

  Lemma pairs_close l X v t k : pairs_passed l = true -> own_only l = true ->
    activity_of B D X v -> (t < n)%nat -> (k < n)%nat ->
    close (score v (pairs_forms l) t k) (eval n X (pairs_score l) t k) (Q2R (pairs_error l)).
  Proof.
    intros P O V T K. unfold score, close, pairs_score, pairs_error, pairs_forms.
    induction l as [|[q key] l IH]; cbn [map fold_right Sum_over fst snd]; unfold zero in *;
      evaluate; to_reals; [lra|].
    apply andb_prop in P as [[Pq Pk]%andb_prop P]. apply andb_prop in O as [Oq%negb_true_iff O].
    specialize (IH P O). cbn [fst snd] in *. rewrite (any_running n X _ t k t Oq).
    destruct (sound q Pq X v t V T) as [Cq Wq%within_size],
      (sound key Pk X v k V K) as [Ck Wk%within_size].
    unfold close in *. pose proof (product_size _ _ _ _ Cq Wk).
    assert (S : - (Q2R (size (range_of q)) + Q2R (error_of q)) <= value (v t) (form_of q)
                <= Q2R (size (range_of q)) + Q2R (error_of q)) by lra.
    pose proof (product_size _ _ _ _ S Ck). lra.
  Qed.

  Program Definition near_softmean (m : positive) (l : pairs) (a : bounded B D) : near B D :=
    Fact (estimated (alone m) (Softmean (pairs_score l) (Running (target_of a)))
            (qadd (error_of a) (pairs_error l * qhalf (high (range_of a) - low (range_of a))))
              [(m, reach a)])
      (passed a && pairs_passed l && own_only l && attends D m (form_of a) (pairs_forms l)) _.
  Next Obligation.
    intros m l a [[[P L]%andb_prop O]%andb_prop M]%andb_prop X v t V T.
    assert (N : (0 < n)%nat) by lia.
    apply (attends_value _ _ _ _ t _ _ _ V) in M. pose proof (fun k => sound a P X v k V) as A.
    open_estimate.
    split; [apply close_rounded|constructor; [|constructor]]; cbn [fst snd];
      rewrite ?value_alone, M.
    - pose proof (softmean_values n N (score v (pairs_forms l) t) _ _ _ (fun k K => proj1 (A k K)))
        as Values.
      pose proof (softmean_scores n N _ _ _ _ _ _ (fun k K => proj2 (A k K))
                    (fun k => pairs_close l X v t k L O V T)) as Scores.
      change (fun k => eval n X (pairs_score l) t k) with (eval n X (pairs_score l) t) in *.
      unfold close in *. to_reals. lra.
    - apply (softmean_between n N). intros k K. destruct (A k K) as [C W].
      exact (within_widen _ _ _ _ W C).
  Qed.

  Definition log_tokens : option span := enclosure 30 [] (PCall PLn (PNum (Z.of_nat n # 1))).

  Program Definition near_greatest (m : positive) (steepness : Q) (a : bounded B D) : near B D :=
    Fact (estimated (alone m) (Over Greatest (Running (target_of a)))
            (qadd (error_of a) (high (or_nothing log_tokens) * / steepness)) [(m, reach a)])
      (passed a && is_some log_tokens && negb (Qle_bool steepness 0)
       && attends D m (form_of a) [(constant steepness, form_of a)]) _.
  Next Obligation.
    intros m s a [[[P L]%andb_prop S]%andb_prop M]%andb_prop X v t V T.
    assert (N : (0 < n)%nat) by lia.
    apply (attends_value _ _ _ _ t _ _ _ V) in M. pose proof (fun k => sound a P X v k V) as A.
    open_estimate.
    split; [apply close_rounded|constructor; [|constructor]]; cbn [fst snd];
      rewrite ?value_alone, M.
    2: { apply (softmean_between n N). intros k K. destruct (A k K) as [C W].
    exact (within_widen _ _ _ _ W C). }
    pose proof (enclosure_encloses 30 _ _ (PCall PLn (PNum (Z.of_nat n # 1))) (Forall2_nil _))
      as Log.
    fold log_tokens in Log. destruct log_tokens as [log|]; [|discriminate]. destruct Log as [_ Log].
    cbn [result primitive_value or_nothing] in *.
    rewrite Q2R_whole, <- INR_IZR_INZ in Log. to_reals.
    set (f k := value (v k) (form_of a)). set (y k := eval n X (target_of a) k k).
    rewrite (softmean_ext n _ (fun k => Q2R s * f k) f f); trivial.
    2: { intros k _. unfold score, f. cbn [Sum_over fst snd]. to_reals.
    rewrite (proj1 (proj2 V)). lra. }
    pose proof (softmean_steep n N (Q2R s) f S) as Steep.
    assert (token_max n f <= token_max n y + Q2R (error_of a) /\
    token_max n y <= token_max n f + Q2R (error_of a)).
    { split; apply (token_max_le _ _ _ _ N); intros k K; destruct (A k K) as [[? ?] _];
        unfold f, y; lra. }
    apply (Rmult_le_compat_r (/ Q2R s)) in Log; [|now apply Rlt_le, Rinv_0_lt_compat].
    unfold close in *. lra.
  Qed.
End Rules.
