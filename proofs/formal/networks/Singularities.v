(** Rules for a formula with a removable singularity, such as sin x / x.

    The network computes a function that has no pole. [divided] takes the factor x out of sin x,
    by Taylor's theorem, and leaves a quotient that intervals can bound even at 0. Then
    [cross_multiplied] shows that the two agree wherever no denominator vanishes. *)

From Coquelicot Require Import Coquelicot.
From Coq Require Import QArith Reals List Lra Lia Bool Program.Tactics.
From Lemmaformer Require Import Model Fractions Calculus ErrorFunction Expressions Algebra.
From Lemmaformer Require Import AlgebraSound Programs Enclosures Ranges.
Import ListNotations.
Open Scope R_scope.
#[local] Obligation Tactic := cbv beta zeta.

(** * The derivative of a program of one variable *)

Definition is_nought (p : program) : bool := match p with PNum q => is_zero q | _ => false end.
Definition d_add a b := if is_nought a then b else if is_nought b then a else PAdd a b.
Definition d_mul a b := if is_nought a || is_nought b then PNum 0 else PMul a b.

Lemma is_nought_result xs p : is_nought p = true -> result xs p = 0.
Proof. destruct p; try discriminate. apply is_zero_true. Qed.

Lemma d_add_result xs a b : result xs (d_add a b) = result xs a + result xs b.
Proof.
  unfold d_add. destruct (is_nought a) eqn:A; [rewrite (is_nought_result _ _ A); lra|].
  destruct (is_nought b) eqn:B; [rewrite (is_nought_result _ _ B); lra|reflexivity].
Qed.

Lemma d_mul_result xs a b : result xs (d_mul a b) = result xs a * result xs b.
Proof.
  unfold d_mul. destruct orb eqn:E; [|reflexivity].
  apply orb_prop in E as [E|E]; rewrite (is_nought_result _ _ E); results; lra.
Qed.

Definition outer_slope (f : primitive) (a : program) : program :=
  match f with
  | PPower k => d_mul (PNum (k # 1)) (PCall (PPower (k - 1)) a)
  | PAbs => PMul a (p_inv (PCall PAbs a)) | PSqrt => p_inv (PMul (PNum 2) (PCall PSqrt a))
  | PExp => PCall PExp a | PLn => p_inv a | PSin => PCall PCos a | PCos => p_neg (PCall PSin a)
  | PTan => p_shift 1 (PCall (PPower 2) (PCall PTan a))
  | PAtan => p_inv (p_shift 1 (PCall (PPower 2) a))
  end.

(** What must be positive, for that to be the slope. *)
Definition guard (f : primitive) (a : program) : program :=
  match f with
  | PPower (Zneg _) | PAbs => PCall PAbs a | PSqrt | PLn => a | PTan => PCall PAbs (PCall PCos a)
  | _ => PNum 1
  end.

Lemma whole_power_slope k x : (0 <= k)%Z \/ x <> 0 ->
  has_slope (fun t => powerRZ t k) x (IZR k * powerRZ x (k - 1)).
Proof.
  intros H. destruct k as [|p|p].
  - rewrite Rmult_0_l. apply (constant_rule 1).
  - replace (Zpos p - 1)%Z with (Z.of_nat (pred (Pos.to_nat p))) by lia.
    rewrite <- pow_powerRZ, <- (positive_nat_Z p), <- INR_IZR_INZ at 1.
    apply (derivable_pt_lim_ext (fun t => t ^ Pos.to_nat p)); [|apply derivable_pt_lim_pow].
    intros t. now rewrite ?positive_nat_Z.
  - destruct H as [H|H]; [lia|]. unfold Z.sub. rewrite powerRZ_add by exact H.
    replace (IZR (Zneg p)) with (- INR (Pos.to_nat p))
      by (now rewrite INR_IZR_INZ, positive_nat_Z, <- opp_IZR).
    cbn [powerRZ Z.opp]. destruct (Pos2Nat.is_succ p) as [j ->]. pose proof (pow_nonzero x j H).
    apply is_derive_Reals. remember (S j) as m eqn:M. auto_derive; [now apply pow_nonzero|].
    subst m. change (Pos.to_nat 1) with 1%nat. cbn [pred pow]. now field.
Qed.

Lemma outer_slope_result xs f a : 0 < result xs (guard f a) ->
  has_slope (primitive_value f) (result xs a) (result xs (outer_slope f a)).
Proof.
  assert (A : forall x, 0 < Rabs x -> x <> 0) by (intros x; by_cases; lra).
  destruct f as [k| | | | | | | |]; cbn [guard outer_slope]; rewrite ?d_mul_result;
    results; intros G.
  - apply whole_power_slope. destruct k; [left; lia..|right; now apply A].
  - apply A in G. destruct (Rdichotomy _ _ G) as [S|S]; eapply slope_equal.
    + now apply Rabs_derive_2.
    + rewrite Rabs_left by exact S. now field.
    + now apply Rabs_derive_1.
    + rewrite Rabs_right by lra. now field.
  - now apply derivable_pt_lim_sqrt.
  - apply derivable_pt_lim_exp.
  - now apply derivable_pt_lim_ln.
  - apply derivable_pt_lim_sin.
  - eapply slope_equal; [apply derivable_pt_lim_cos|lra].
  - eapply slope_equal; [apply is_derive_Reals, is_derive_tan, A, G|ring].
  - eapply slope_equal; [apply derivable_pt_lim_atan|f_equal; ring].
Qed.

Lemma power_slope y x : 0 < x -> has_slope (fun t => power t y) x (y * power x y * / x).
Proof.
  intros P. apply is_derive_Reals, (is_derive_ext_loc (fun t => Rpower t y)).
  - generalize (open_gt 0 x P). apply filter_imp. intros t T. unfold power. now destruct Rlt_dec.
  - unfold power, Rpower. destruct Rlt_dec; [|lra]. auto_derive; [exact P|ring].
Qed.

Fixpoint derived (p : program) : program :=
  match p with
  | PVar O => PNum 1
  | PAdd a b => d_add (derived a) (derived b)
  | PMul a b => d_add (d_mul (derived a) b) (d_mul a (derived b))
  | PMax a b =>
      let gap := d_mul (outer_slope PAbs (PAdd a (p_neg b)))
        (d_add (derived a) (d_mul (PNum (-1)) (derived b))) in
      d_mul (PNum (1 # 2)) (d_add (d_add (derived a) (derived b)) gap)
  | PRoot a b => d_mul (PMul (PMul b p) (p_inv a)) (derived a)
  | PCall f a => d_mul (outer_slope f a) (derived a)
  | PArea a => d_mul (p_bell a) (derived a)
  | _ => PNum 0
  end.

Section OnOneInterval.
  Variables (bits : positive) (s : span).

  Definition stays_positive (p : program) : bool :=
    match enclosure bits [s] p with Some r => negb (Qle_bool (low r) 0) | None => false end.

  Lemma enclosed_on p r x : within r x -> encloses (enclosure bits [r] p) (result [x] p).
  Proof. intros W. apply enclosure_encloses. now constructor. Qed.

  Lemma stays_positive_result p x : within s x -> stays_positive p = true -> 0 < result [x] p.
  Proof.
    intros W%(enclosed_on p). unfold stays_positive. destruct enclosure; [|discriminate].
    intros H. destruct W. to_reals. lra.
  Qed.

  Fixpoint is_smooth (p : program) : bool :=
    match p with
    | PVar O | PNum _ | PPi => true
    | PAdd a b | PMul a b => is_smooth a && is_smooth b
    | PMax a b => is_smooth a && is_smooth b && stays_positive (guard PAbs (PAdd a (p_neg b)))
    | PRoot a (PNum _) => is_smooth a && stays_positive a
    | PCall f a => is_smooth a && stays_positive (guard f a)
    | PArea a => is_smooth a
    | _ => false
    end.

  Theorem derived_slope x p : within s x -> is_smooth p = true ->
    has_slope (fun t => result [t] p) x (result [x] (derived p)).
  Proof.
    intros W. pose proof (fun p => stays_positive_result p x W) as Positive.
    induction p as [[|i]|q| |a A b B|a A b B|a A b B|a A b _|f a A|c a _|a A|w a _ b _];
      try discriminate; cbn [is_smooth derived]; cbv zeta;
        repeat rewrite ?d_add_result, ?d_mul_result.
    - intros _. results. apply identity_rule.
    - intros _. results. apply constant_rule.
    - intros _. results. apply constant_rule.
    - intros [Sa%A Sb%B]%andb_prop. exact (sum_rule _ _ _ _ _ Sa Sb).
    - intros [Sa%A Sb%B]%andb_prop. exact (product_rule _ _ _ _ _ Sa Sb).
    - intros [[Sa%A Sb%B]%andb_prop G%Positive%outer_slope_result]%andb_prop.
      set (gap := PAdd a (p_neg b)) in *. eapply slope_equal.
      + apply (derivable_pt_lim_ext (fun t =>
          / 2 * (result [t] a + result [t] b + Rabs (result [t] gap)))).
        { intros t. unfold gap. results. clear. by_cases; lra. }
        apply product_rule; [apply constant_rule|].
        apply sum_rule; [exact (sum_rule _ _ _ _ _ Sa Sb)|].
        apply (chain_rule Rabs (fun t => result [t] gap)); [|exact G].
        exact (sum_rule _ _ _ _ _ Sa (product_rule _ _ _ _ _ (constant_rule (Q2R (-1)) x) Sb)).
      + cbn [result]. to_reals. ring.
    - destruct b as [|q| | | | | | | | |]; try discriminate.
      intros [Sa%A G%Positive]%andb_prop. results.
      exact (chain_rule _ (fun t => result [t] a) _ _ _ Sa (power_slope (Q2R q) _ G)).
    - intros [Sa%A G%Positive%outer_slope_result]%andb_prop.
      exact (chain_rule _ (fun t => result [t] a) _ _ _ Sa G).
    - intros Sa%A. rewrite p_bell_result.
      exact (chain_rule _ (fun t => result [t] a) _ _ _ Sa (area_slope _)).
  Qed.

  (** * Taylor's theorem *)

  Variables c slack K : Q.

  (** The derivatives below the [m]th vanish at c. That one nearly does, and its slope is
      at most K. *)
  Fixpoint is_flat (m : nat) (p : program) : bool :=
    is_smooth p &&
    match m with
    | O => meets (Span (- slack) slack) (enclosure bits [Span c c] p)
           && meets (Span (- K) K) (enclosure bits [s] (derived p))
    | S j => meets (Span 0 0) (enclosure bits [Span c c] p) && is_flat j (derived p)
    end.

  Theorem flat_bound m : within s (Q2R c) -> 0 <= Q2R K -> 0 <= Q2R slack ->
    forall p y, is_flat m p = true -> within s y ->
    Rabs (result [y] p) <= (Q2R K * Rabs (y - Q2R c) + Q2R slack) * Rabs (y - Q2R c) ^ m.
  Proof.
    intros C Steep Slack. assert (Centre : within (Span c c) (Q2R c)) by (split; apply Rle_refl).
    induction m as [|j IH]; intros p y [Smooth [Here Rest]%andb_prop]%andb_prop Y;
      assert (Inside : forall t, is_between (Q2R c) y t -> within s t)
        by (clear - C Y; unfold within, is_between in *; intros; lra);
      destruct (mean_value _ _ (Q2R c) y (fun t T => derived_slope t p (Inside t T) Smooth))
        as (t & T & ->);
      apply meets_within with (2 := enclosed_on p _ _ Centre) in Here;
        pose proof (Rabs_pos (y - Q2R c)).
    - apply meets_within with (2 := enclosed_on _ _ _ (Inside t T)) in Rest.
      revert Here Rest. unfold within; cbn [low high]. to_reals. intros Here%Rabs_le Rest%Rabs_le.
      eapply Rle_trans; [apply Rabs_triang|]. rewrite Rabs_mult. cbn [pow]. nra.
    - replace (result [Q2R c] p) with 0
        by (revert Here; unfold within; cbn [low high]; to_reals; lra).
      rewrite Rplus_0_l, Rabs_mult. cbn [pow]. rewrite (Rmult_comm _ (_ ^ j)), <- Rmult_assoc.
      apply Rmult_le_compat_r; [assumption|]. apply (Rle_trans _ _ _ (IH _ t Rest (Inside t T))).
      assert (Nearer : 0 <= Rabs (t - Q2R c) <= Rabs (y - Q2R c))
        by (clear - T; destruct T; by_cases; lra).
      apply Rmult_le_compat; [nra|now apply pow_le|nra|now apply pow_incr].
  Qed.
End OnOneInterval.

(** * Fractions *)

(** A numerator and a denominator of a normal form, if all that it divides by is [nonzero]. *)
Fixpoint as_fraction (nonzero : list expr) (e : expr) : expr * expr :=
  match e with
  | Bin (Plus w) a b =>
      let x := as_fraction nonzero a in let y := as_fraction nonzero b in
      (Bin (Plus w) (Bin Mul (fst x) (snd y)) (Bin Mul (fst y) (snd x)), Bin Mul (snd x) (snd y))
  | Bin (Times k) a b =>
      let x := as_fraction nonzero a in let y := as_fraction nonzero b in
      if Z.leb 0 k then (Bin (Times k) (fst x) (fst y), Bin (Times k) (snd x) (snd y))
      else if existsb (identical a) nonzero
      then (Bin (Times (- k)) (snd x) (fst y), Bin (Times (- k)) (fst x) (snd y))
      else (Un Kept e, one)
  | Leaf _ => (e, one)
  | _ => (Un Kept e, one)
  end.

Lemma as_fraction_value n X t k nonzero e : (forall a, In a nonzero -> eval n X a t k <> 0) ->
  eval n X (snd (as_fraction nonzero e)) t k <> 0 /\
  eval n X (fst (as_fraction nonzero e)) t k =
    eval n X e t k * eval n X (snd (as_fraction nonzero e)) t k.
Proof.
  intros Nonzero. assert (Whole : forall x, 1 <> 0 /\ x = x * 1) by (intros; lra).
  induction e as [| |[| | | | | | | |w|m|] a [Da Na] b [Db Nb]| | |]; try apply Whole;
    cbn [as_fraction].
  - cbn [fst snd]. evaluate. rewrite Na, Nb. split; [now apply Rmult_integral_contrapositive|ring].
  - destruct Z.leb; [|destruct existsb eqn:E; [|apply Whole]]; cbn [fst snd]; evaluate;
      rewrite Na, Nb, powerRZ_mult.
    + split; [auto using Rmult_integral_contrapositive_currified, powerRZ_NOR|ring].
    + apply existsb_exists in E as (c & A%Nonzero & <-%identical_eq).
      split; [auto using Rmult_integral_contrapositive_currified, powerRZ_NOR|].
      rewrite (powerRZ_neg' (eval n X a t k)). field. now apply powerRZ_NOR.
Qed.

Section Rules.
  Variable B : region.
  Notation n := (token_count B).

  (** e, a function of u, is (u - c)^m times a quotient that is small within [reach] of c. *)
  Program Definition divided (bits : positive) (m : nat) (u e : expr) (c reach slack K : Q) :
    equal B :=
    let h := Bin Sub u (number c) in
    Fact (e, Bin (Times (Z.of_nat m)) h
               (Bin (Squeezed (qmul K reach)) (Bin (Times (- Z.of_nat m)) h e)
                 (Bin (Plus K) (Un Abs h) (number slack))))
      (Qle_bool 0 reach && Qle_bool 0 slack && negb (Qle_bool K 0) &&
       match translate [u] e with
       | Some p => is_flat bits (widen (Span c c) reach) c slack K m p | None => false
       end) _.
  Next Obligation.
    intros bits m u e c reach slack K [Signs Flat]%andb_prop X t k _ _ _. cbn [fst snd]. evaluate.
    destruct translate as [p|] eqn:E; [|discriminate].
    rewrite <- (translate_result n X t k _ _ _ E).
    cbn [map]. generalize (eval n X u t k). intros y. to_reals.
    rewrite powerRZ_neg', <- !pow_powerRZ.
    set (h := y - Q2R c). pose proof (Rabs_pos h) as Size.
    assert (Bound : Rabs h <= Q2R reach ->
    Rabs (result [y] p) <= (Q2R K * Rabs h + Q2R slack) * Rabs (h ^ m)).
    { intros Near. rewrite <- RPow_abs. apply (flat_bound bits) with (4 := Flat); try lra;
        unfold within, h in *; cbn [widen low high]; to_reals; by_cases; lra. }
    destruct (Req_dec (h ^ m) 0) as [Z|Z].
    - destruct (Req_dec h 0) as [Zh|Zh]; [|now apply (pow_nonzero _ m) in Zh].
      rewrite Z, Zh, Rabs_R0 in *. assert (A : Rabs (result [y] p) <= 0) by lra. clear - A.
      by_cases; lra.
    - rewrite squeezed_idle; [now field|]. rewrite (Rabs_right (_ + _)) by nra. intros Near.
      rewrite Rabs_mult, Rabs_inv. apply Rabs_pos_lt in Z. apply (Rmult_le_reg_l _ _ _ Z).
      rewrite <- Rmult_assoc, Rinv_r by lra. assert (N : Rabs h <= Q2R reach) by nra.
      apply Bound in N. lra.
  Qed.

  (** Near 0, u ln u is at most 2 sqrt u in size. *)
  Program Definition bounded_logarithm (u : expr) : equal B :=
    Fact (Bin (Squeezed 1) (Bin Mul u (Un Ln u)) (Bin Mul (number 2) (Un Sqrt u)),
      Bin Mul u (Un Ln u)) true _.
  Next Obligation.
    intros u _ X t k _ _ _. cbn [fst snd]. evaluate. generalize (eval n X u t k).
    intros y. to_reals.
    apply squeezed_idle. destruct (Rlt_dec 0 y) as [P|P].
    - pose proof (sqrt_lt_R0 _ P) as S. rewrite <- (sqrt_sqrt y) at 2 3 by lra.
      revert S. generalize (sqrt y). intros r S. rewrite ln_mult, (Rabs_right (2 * r)) by lra.
      intros Small.
      assert (L : ln r < 0) by (rewrite <- ln_1; apply ln_increasing; lra).
      pose proof (exp_ineq1_le (- ln r)) as E. rewrite exp_Ropp, exp_ln in E by exact S.
      apply (Rmult_le_compat_l r) in E; [|lra]. rewrite Rinv_r in E by lra. apply Rabs_le. nra.
    - intros _. unfold ln. destruct Rlt_dec; [contradiction|]. rewrite Rmult_0_r, Rabs_R0.
      apply Rabs_pos.
  Qed.

  (** That a denominator does not vanish, as a range. *)
  Program Definition assumed_nonzero (e : expr) : ranged B :=
    Fact (Bin Div e e, Span 1 1) (existsb (identical e) (denominators B)) _.
  Next Obligation.
    intros e (a & I & <-%identical_eq)%existsb_exists X t k [_ R] T K. unfold within.
    cbn [fst snd low high]. evaluate. to_reals. unfold Rdiv. rewrite Rinv_r by auto. lra.
  Qed.

  (** Replace the [known] parts of p's subject. *)
  Program Definition substituted (known : list (equal B)) (p : equal B) : equal B :=
    Fact (replaced (map data known) (subject p), object p) (forallb passed known && passed p) _.
  Next Obligation.
    intros known p [Known%all_sound P]%andb_prop X t k R T K. cbn [fst snd].
    rewrite <- (sound p P X t k R T K). now apply (replaced_equal B _ _ Known).
  Qed.

  (** The objects of p and q are equal, since their subjects are one rational function. *)
  Program Definition cross_multiplied (divisors : list (ranged B)) (p q : equal B) : equal B :=
    let nonzero := nonzero_factors n (map data divisors) in
    let gap := normal nonzero false n false (Bin Sub (subject p) (subject q)) in
    Fact (object p, object q)
      (passed p && passed q && forallb passed divisors
       && identical (normal nonzero true n false (fst (as_fraction nonzero gap))) zero) _.
  Next Obligation.
    intros divisors p q [[[P Q]%andb_prop Divisors%all_sound]%andb_prop E%identical_eq]%andb_prop
      X t k R T K.
    pose proof (fun t k => nonzero_factors_nonzero B _ Divisors X t k R) as Nonzero.
    apply (f_equal (fun e => eval n X e t k)) in E.
    rewrite (normal_value n X _ _ Nonzero) in E by assumption.
    match type of E with context [as_fraction _ ?gap] =>
      destruct (as_fraction_value n X t k _ gap (Nonzero t k T K)) as [D N] end.
    rewrite N in E. apply Rmult_integral in E as [E|E]; [|contradiction].
    rewrite (normal_value n X _ _ Nonzero) in E by assumption. cbn [fst snd].
    rewrite <- (sound p P X t k R T K), <- (sound q Q X t k R T K). now apply Rminus_diag_uniq.
  Qed.
End Rules.
